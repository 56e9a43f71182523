package ordering

import (
	"fmt"
	"io"
	"slices"
)

// habits are what makes it matter how often a block is planned, and what was planned before it.
type habits struct {
	alwaysUpdated, alwaysReplaced bool
	notifies                      bool   // each create and update invokes an action
	waits                         bool   // with unknown values it is deferred, even if its instances are known
	trigger                       string // the block in its replace_triggered_by, if any
	triggerPart                   string // "" for that resource, "." for its first instance, or an attribute of that
}

// changeHabits gives some blocks new ones.
func (m *model) changeHabits(percent int) {
	for index, b := range m.blocks {
		if !m.chance(percent) {
			continue
		}
		b.habits = habits{alwaysUpdated: m.chance(25), alwaysReplaced: m.chance(12), notifies: m.chance(30)}
		sources := slices.DeleteFunc(slices.Clone(m.blocks[:index]), func(other *block) bool { return other.inModule != b.inModule })
		if len(sources) > 0 && m.chance(80) {
			b.waits = m.chance(60)
			b.trigger = sources[m.random.IntN(len(sources))].name
			b.triggerPart = []string{"", "", ".", ".id", ".revision", `.tags["tag"]`}[m.random.IntN(6)]
		}
	}
}

// spell returns what a block's habits add to its size, tags and lifecycle. It writes the block's action.
func (m *model) spell(b *block, out io.Writer, prefix string) (size, tags, lifecycle string) {
	if b.alwaysReplaced {
		size = " + parseint(substr(md5(uuid()), 0, 12), 16)"
	}
	if b.alwaysUpdated {
		tags = ", nonce = local.nonce"
	}
	if b.notifies {
		_, _ = fmt.Fprintf(out, "action \"fake_notify\" %q {\n config { name = \"%s%[1]s\" }\n}\n", b.name, prefix)
		lifecycle = fmt.Sprintf("action_trigger {\n events = [before_create, after_update]\n actions = [action.fake_notify.%s]\n}\n",
			b.name)
	}
	if trigger := m.triggerOf(b); trigger != "" {
		lifecycle += "replace_triggered_by = [" + trigger + "]\n"
	}
	return size, tags, lifecycle
}

// triggerOf is empty where an edit has taken the source away, or put it after the block.
func (m *model) triggerOf(b *block) string {
	index := slices.IndexFunc(m.blocks, func(other *block) bool { return other.name == b.trigger })
	if index < 0 || index > slices.Index(m.blocks, b) {
		return ""
	}
	source := m.blocks[index]
	reference := "fake_object." + source.name
	if b.triggerPart == "" || source.count == 0 {
		return reference
	}
	if source.count != noCount {
		reference += "[0]"
	}
	if b.triggerPart == "." {
		return reference
	}
	return reference + b.triggerPart
}
