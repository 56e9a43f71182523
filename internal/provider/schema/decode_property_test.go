package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"
	"github.com/hashicorp/hcl/v2/hcldec"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/value"
)

// generator makes schemas, and bodies that mostly fit them.
type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }
func (g generator) rarely() bool              { return g.IntN(30) == 0 }

func (g generator) schema(depth int, open bool) *Block {
	b := &Block{Attributes: map[string]*Attribute{}, Blocks: map[string]*Nested{}}
	for i := range 1 + g.IntN(3) {
		a := &Attribute{
			Type: pick(g, cty.String, cty.String, cty.Number, cty.List(cty.String), cty.Set(cty.String)), Required: g.IntN(5) == 0,
		}
		a.Optional = !a.Required
		if open && g.IntN(6) == 0 {
			a.Type = cty.DynamicPseudoType
		}
		b.Attributes[fmt.Sprint("a", i)] = a
	}
	for i := range min(depth, g.IntN(3)) {
		n := &Nested{Nesting: pick(g, NestingSingle, NestingGroup, NestingList, NestingList, NestingSet, NestingMap)}
		if n.Nesting != NestingMap && n.Nesting != NestingGroup {
			n.MinItems, n.MaxItems = g.IntN(5)/4, pick(g, 0, 0, 3)
		}
		n.Block = g.schema(depth-1, open && n.Nesting != NestingSet)
		b.Blocks[fmt.Sprint("b", i)] = n
	}
	return b
}

// draft is a body that can be written in either syntax.
type draft struct {
	kind      string
	labels    []string
	arguments map[string]string
	blocks    []draft
}

func (g generator) body(b *Block, iterators []string) draft {
	d := draft{arguments: map[string]string{}}
	texts := []string{`"1"`, `2`, `null`, `text`, `secret`, `unknown`}
	for _, name := range iterators {
		texts = append(texts, name+".value", name+".key")
	}
	for _, name := range b.AttributeNames() {
		a, text := b.Attributes[name], pick(g, texts...)
		switch {
		case !a.Required && g.IntN(2) == 0 || g.rarely():
		case g.rarely():
			d.arguments[pick(g, name, name, "stray")] = pick(g, "missing", "{}", "true")
		case a.Nested != nil:
			d.arguments[name] = pick(g, "[{x = "+text+"}, {x = 1, y = 2}]", "[]", "unknown")
		case a.Type.IsCollectionType():
			d.arguments[name] = pick(g, "["+text+`, "z"]`, "list", "secrets", "unknown")
		default:
			d.arguments[name] = text
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.Blocks)) {
		n := b.Blocks[name]
		for range pick(g, 0, 1, 1, 1, 2) {
			d.blocks = append(d.blocks, g.block(name, n, iterators))
		}
	}
	return d
}

func (g generator) block(name string, n *Nested, iterators []string) draft {
	if g.IntN(2) == 0 {
		d := g.body(n.Block, iterators)
		d.kind = name
		if n.Nesting == NestingMap {
			d.labels = []string{pick(g, "k", "l", "m", "n")}
		}
		return d
	}
	d := draft{kind: "dynamic", labels: []string{name}, arguments: map[string]string{
		"for_each": pick(g, "[]", "[7]", "[7]", "list", "{p = 3}", "secrets", "[secret]", "unknown", "unknownSecrets"),
	}}
	iterator := name
	if g.IntN(3) == 0 {
		iterator, d.arguments["iterator"] = "it", "it"
	}
	if n.Nesting == NestingMap {
		d.arguments["labels"] = "[" + pick(g, iterator+".key", iterator+".key", `"q"`) + "]"
	}
	content := g.body(n.Block, append(slices.Clip(iterators), iterator))
	content.kind = "content"
	if !g.rarely() {
		d.blocks = []draft{content}
		if g.rarely() { // of two mistakes in one block, either may be reported
			d.arguments["for_each"] = pick(g, "null", "text", "missing")
		}
	}
	return d
}

func (d draft) native() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(d.arguments)) {
		fmt.Fprintf(&text, "%s = %s\n", name, d.arguments[name])
	}
	for _, block := range d.blocks {
		fmt.Fprintf(&text, "%s %s {\n%s}\n", block.kind, strings.Join(block.labels, " "), block.native())
	}
	return text.String()
}

func (d draft) json() map[string]any {
	members := map[string]any{}
	for name, text := range d.arguments {
		members[name] = "${" + text + "}"
		switch name {
		case "iterator":
			members[name] = text
		case "labels":
			members[name] = []string{"${" + text[1:len(text)-1] + "}"}
		}
	}
	for _, block := range d.blocks {
		body := block.json()
		if len(block.labels) > 0 {
			body = map[string]any{block.labels[0]: body}
		}
		earlier, _ := members[block.kind].([]any)
		members[block.kind] = append(earlier, body)
	}
	return members
}

func specOf(b *Block) hcldec.Spec {
	spec := hcldec.ObjectSpec{}
	for name, a := range b.Attributes {
		spec[name] = &hcldec.AttrSpec{Name: name, Type: a.inputType(), Required: a.Required}
	}
	for name, n := range b.Blocks {
		inner, open := specOf(n.Block), n.Block.Type().HasDynamicTypes()
		switch {
		case n.Nesting == NestingSingle:
			spec[name] = &hcldec.BlockSpec{TypeName: name, Nested: inner, Required: n.MinItems > 0}
		case n.Nesting == NestingGroup:
			spec[name] = &hcldec.DefaultSpec{
				Primary: &hcldec.BlockSpec{TypeName: name, Nested: inner}, Default: &hcldec.LiteralSpec{Value: n.Block.Empty()},
			}
		case n.Nesting == NestingSet:
			spec[name] = &hcldec.BlockSetSpec{TypeName: name, Nested: inner, MinItems: n.MinItems, MaxItems: n.MaxItems}
		case n.Nesting == NestingList && open:
			spec[name] = &hcldec.BlockTupleSpec{TypeName: name, Nested: inner, MinItems: n.MinItems, MaxItems: n.MaxItems}
		case n.Nesting == NestingList:
			spec[name] = &hcldec.BlockListSpec{TypeName: name, Nested: inner, MinItems: n.MinItems, MaxItems: n.MaxItems}
		case open:
			spec[name] = &hcldec.BlockObjectSpec{TypeName: name, Nested: inner, LabelNames: []string{"key"}}
		default:
			spec[name] = &hcldec.BlockMapSpec{TypeName: name, Nested: inner, LabelNames: []string{"key"}}
		}
	}
	return spec
}

var missingBlocks = regexp.MustCompile(`^(Missing|Insufficient) \w+ blocks?$`)

// messages leaves out the details, which are in Loam's words.
func messages(diags diag.List) []string {
	var texts []string
	for _, d := range diags {
		if missingBlocks.MatchString(d.Summary) {
			texts = append(texts, d.Summary) // under an unknown for_each, dynblock loses their place
		} else {
			texts = append(texts, fmt.Sprint(d.Subject, d.Summary))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// comparableForm leaves out the Hidden marks that Loam adds.
func comparableForm(v cty.Value) string {
	plain, marks := value.Unmark(v)
	text := plain.GoString()
	for _, path := range marks.Sensitive {
		text += " " + value.PathString(path)
	}
	return text
}

func TestDecoderAgreesWithHCL(t *testing.T) {
	ctx, valid := testContext(), 0
	for seed := range uint64(1500) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		b := g.schema(2, true)
		// Only at the root: hcldec leaves optional attributes in the types of empty collections of blocks.
		members := map[string]*Attribute{"x": {Type: cty.String, Required: true}, "y": {Type: cty.Number, Optional: true}}
		b.Attributes["nested"] = &Attribute{Optional: true, Nested: &Nested{Nesting: NestingList, Block: &Block{Attributes: members}}}
		d := g.body(b, nil)
		source, _ := json.Marshal(d.json())
		file, _ := hcljson.Parse(source, "main.tf.json")
		half := len(d.blocks) / 2
		merged := hcl.MergeBodies([]hcl.Body{
			parse(t, draft{arguments: d.arguments, blocks: d.blocks[:half]}.native()),
			parse(t, draft{blocks: d.blocks[half:]}.native()),
		})
		for syntax, body := range map[string]hcl.Body{"native": parse(t, d.native()), "json": file.Body, "merged": merged} {
			got, gotDiags := b.Prepare(body, nil).Value(ctx)
			want, wantDiags := hcldec.Decode(dynblock.Expand(body, ctx), specOf(b), ctx)
			if !slices.Equal(messages(gotDiags), messages(wantDiags)) {
				t.Fatalf("seed %d, %s:\n%s\ngot  %q\nwant %q", seed, syntax, d.native(), messages(gotDiags), messages(wantDiags))
			}
			if errs := got.Type().TestConformance(b.Type()); len(errs) > 0 {
				t.Fatalf("seed %d, %s: %v", seed, syntax, errs)
			}
			if !wantDiags.HasErrors() {
				valid++
				if comparableForm(got) != comparableForm(want) {
					t.Fatalf("seed %d, %s:\n%s\ngot  %s\nwant %s", seed, syntax, d.native(), comparableForm(got), comparableForm(want))
				}
			}
		}
	}
	if valid < 1500 {
		t.Errorf("only %d bodies were valid", valid)
	}
}
