package cli

import (
	"errors"
	"flag"
	"slices"
	"strconv"

	"loam/internal/diag"
	"loam/internal/estate"
	"loam/internal/estate/layout"
	"loam/internal/project"
)

// estateOptions are the flags that take a command from one root to many.
type estateOptions struct {
	all         bool
	choice      layout.Choice
	rootsAtOnce int
}

func (o *estateOptions) estateFlags(flags *flag.FlagSet) {
	flags.BoolVar(&o.all, "all", false, "Work on all roots at or below this folder, as one.")
	o.choiceFlags(flags)
	const usage = "With -all, work on at most `N` roots at once, each with its own -parallelism."
	flags.Func("root-parallelism", usage, func(text string) (err error) {
		if o.rootsAtOnce, err = strconv.Atoi(text); err != nil || o.rootsAtOnce < 1 || o.rootsAtOnce > 1000 {
			return errors.New("it must be a whole number from 1 to 1000")
		}
		return nil
	})
}

func (o *estateOptions) choiceFlags(flags *flag.FlagSet) {
	listVar(flags, &o.choice.Patterns, "root", "Choose the roots whose name or folder matches `PATTERN`. Repeatable.")
	flags.Func("changed", "Choose the roots whose files differ from the git revision `GIT_REF`.", func(text string) error {
		o.choice.Since = &text
		return nil
	})
}

// isEstate reports whether the flags ask for many roots. Choosing some does.
func (o *estateOptions) isEstate() bool { return o.all || o.chooses() }

func (o *estateOptions) chooses() bool { return o.choice.Patterns != nil || o.choice.Since != nil }

// openEstate opens the estate that the flags describe. A command calls it once, and not open.
func (s *session) openEstate() *estate.Estate {
	s.estate = estate.Open(s.estateSettings())
	s.onKill(s.estate.Kill)
	return s.estate
}

func (s *session) estateSettings() estate.Options {
	s.screen = &estateScreen{s: s, whole: s.view(), options: s.viewOptions(), consoles: map[string]*rootConsole{}}
	return estate.Options{Options: s.projectOptions(), Screen: s.screen, Choice: s.choice, RootsAtOnce: s.rootsAtOnce}
}

// refuseForEstate refuses the options that name something of one root, if any of them is given.
func refuseForEstate(options string, given ...bool) diag.List {
	if !slices.Contains(given, true) {
		return nil
	}
	return diag.Errorf("Incompatible options",
		"With many roots, Loam does not take %s. Run the command in one root's folder, without -all.", options)
}

func (s *session) refuseStateFiles() diag.List {
	return refuseForEstate("-state, -state-out or -backup", s.StateFiles != project.StateFiles{})
}

// savedEstate reads the file that a command is given, if that is an estate's plan. Such a file has made its choice of roots.
func (s *session) savedEstate(path string) (*estate.Saved, diag.List) {
	saved, diags := estate.ReadSaved(s.Host, path)
	switch {
	case saved != nil && s.chooses():
		return nil, diag.Errorf("Can't choose roots in a saved plan", `It is used as it was made. Give -root or -changed to "loam plan".`)
	case saved == nil && diags == nil && s.isEstate():
		return nil, diag.Errorf("Not the plan of an estate", `%s is no file from "loam plan -all -out". Make one, or name no roots.`, path)
	}
	return saved, diags
}
