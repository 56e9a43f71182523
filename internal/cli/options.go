package cli

import (
	"errors"
	"flag"
	"strconv"

	"loam/internal/host"
	"loam/internal/project"
)

// options are the flags that mean the same in each command that has them.
type options struct {
	project.Options // those that say where the project is, and how it runs
	estateOptions
	lock, timings bool

	json     bool // prompts are off, and standard output holds only JSON
	streams  bool // -json means a stream of messages, not one document
	document bool // standard output is for programs, so warnings go to standard error
	input    bool // prompts are allowed

	intoPath  string // of -json-into
	noEscapes bool   // the console would print escape sequences as text

	noColor, concise, hideProgress                         bool
	compactWarnings, consolidateWarnings, hideDeprecations bool
	inAutomation                                           bool // hints about what to type next would only be noise
}

func defaultOptions(h host.Host) options {
	input, err := strconv.ParseBool(h.Getenv("TF_INPUT"))
	return options{
		Options: project.Options{Host: h, StartDir: h.Dir(), ConfigDir: "."},
		lock:    true, input: input || err != nil, consolidateWarnings: true,
		noColor: h.Getenv("NO_COLOR") != "", inAutomation: h.Getenv("TF_IN_AUTOMATION") != "",
	}
}

func (o *options) jsonFlag(flags *flag.FlagSet) {
	flags.BoolVar(&o.json, "json", false, "Print JSON for programs to read.")
}

// streamFlag is jsonFlag and intoFlag for a command that reports as it goes.
func (o *options) streamFlag(flags *flag.FlagSet) {
	o.streams = true
	flags.BoolVar(&o.json, "json", false, "Print one JSON message a line, for programs to read.")
	o.intoFlag(flags)
}

func (o *options) inputFlag(flags *flag.FlagSet) {
	flags.BoolVar(&o.input, "input", o.input, "Never ask a question; fail where an answer is needed.")
}

func (o *options) warningsFlag(flags *flag.FlagSet) {
	flags.BoolVar(&o.compactWarnings, "compact-warnings", false, "Show only the summaries of warnings, unless there is an error too.")
	flags.BoolVar(&o.consolidateWarnings, "consolidate-warnings", true, "Show each warning, not only the first of its kind.")
	ignoredFlags(flags, "consolidate-errors")
	flags.Func("deprecation", "Warn of what is deprecated by `RULE`: module:all or module:none.", func(text string) error {
		if text != "module:all" && text != "module:none" {
			return errors.New("it must be module:all or module:none, since Loam does not tell the warnings of local modules from others")
		}
		o.hideDeprecations = text == "module:none"
		return nil
	})
}

func (o *options) parallelismFlag(flags *flag.FlagSet) {
	flags.Func("parallelism", "Run at most `N` provider operations at once; as PATTERN=N, on the addresses that match. Repeatable. "+
		"The default is 10, and more for refreshes where that is safe.", o.Parallelism.Set)
}

func (o *options) lockFlags(flags *flag.FlagSet) {
	flags.BoolVar(&o.lock, "lock", true, "Do not lock the state. Dangerous if anyone else may be using it.")
	flags.DurationVar(&o.LockTimeout, "lock-timeout", 0, "Wait up to `DURATION`, such as 30s, for the state's lock.")
}

func (o *options) variableFlags(flags *flag.FlagSet) {
	add := func(isFile bool) func(string) error {
		return func(text string) error {
			o.Assignments = append(o.Assignments, project.Assignment{Text: text, IsFile: isFile})
			return nil
		}
	}
	flags.Func("var", "Set an input variable, as `NAME=VALUE`. Repeatable.", add(false))
	flags.Func("var-file", "Set input variables from `FILE`. Repeatable.", add(true))
}

// stateFlag declares -state, for a command that only reads.
func (o *options) stateFlag(flags *flag.FlagSet) {
	flags.StringVar(&o.StateFiles.In, "state", "", "With the local backend, use the state in `FILE`.")
}

// stateWriteFlags declares the flags of a command that changes the state.
func (o *options) stateWriteFlags(flags *flag.FlagSet) {
	o.lockFlags(flags)
	o.stateFlag(flags)
	flags.StringVar(&o.StateFiles.Out, "state-out", "", "With the local backend, write the new state to `FILE`.")
	flags.StringVar(&o.StateFiles.Backup, "backup", "", "With the local backend, keep the old state in `FILE`; - keeps none.")
	o.remoteVersionFlag(flags)
}

// remoteVersionFlag is left out of the help, since the refusal that it lifts names it.
func (o *options) remoteVersionFlag(flags *flag.FlagSet) {
	flags.BoolVar(&o.IgnoreRemoteVersion, "ignore-remote-version", false, "")
}

// ignoredFlags accepts switches that scripts pass and that have nothing to change in Loam. Help leaves them out.
func ignoredFlags(flags *flag.FlagSet, names ...string) {
	for _, name := range names {
		flags.Bool(name, false, "")
	}
}

// listVar declares a flag that may be repeated.
func listVar(flags *flag.FlagSet, values *[]string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*values = append(*values, text)
		return nil
	})
}

func testDirectoryFlag(flags *flag.FlagSet, folder *string) {
	flags.StringVar(folder, "test-directory", project.DefaultTestsFolder, "Look for test files in `DIR`, besides the root module's folder.")
}
