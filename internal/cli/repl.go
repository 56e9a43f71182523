package cli

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/term"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/lang/funcs"
	"loam/internal/lang/nesting"
	"loam/internal/view"
	"loam/internal/view/style"
)

const consoleHelp = `Type an expression, such as aws_instance.web.id or cidrsubnet("10.0.0.0/16", 8, 2), to see its value.
It may span lines while a bracket is open. To leave, type "exit" or press Ctrl-D.`

func consoleCommand() command {
	return command{
		name:    "console",
		summary: "Evaluate expressions against the configuration and the state",
		detail:  "With input from a pipe, it prints the value of the last expression. It changes nothing, and holds no lock.",
		example: "echo 'keys(aws_subnet.zone)' | loam console",
		setup: func(s *session, flags *flag.FlagSet) action {
			s.variableFlags(flags)
			s.stateFlag(flags)
			s.warningsFlag(flags)
			s.lockFlags(flags)
			s.streams = true
			s.intoFlag(flags)
			var module addr.ModuleInstance
			flags.Func("scope", "Evaluate as in the module instance `ADDRESS`, not in the root module.", func(text string) (err error) {
				module, err = addr.ParseModuleInstance(text)
				return err
			})
			withPlan := flags.Bool("plan", false, "Plan first, and use the planned values.")
			return func(ctx context.Context, _ []string) diag.List {
				s.input, s.hideProgress = false, true // the input is for expressions
				scope, diags := s.open().Scope(ctx, *withPlan)
				if diags.HasErrors() {
					return diags
				}
				defer scope.Close()
				if diags := scope.Enter(module); diags != nil {
					return diags
				}
				if fd := int(s.stdin.Fd()); term.IsTerminal(fd) {
					s.report(nil)
					converse(s, fd, scope)
					return nil
				}
				s.project.Warnings() // standard output holds only the value
				return evaluatePiped(s, scope)
			}
		},
	}
}

// lineReader shows a prompt, and returns the next line.
type lineReader func(prompt string) (string, error)

func plainLines(in io.Reader, prompts io.Writer) lineReader {
	lines := bufio.NewReader(in)
	return func(prompt string) (string, error) {
		fmt.Fprint(prompts, prompt)
		line, err := lines.ReadString('\n')
		if line != "" {
			err = nil
		}
		return strings.TrimRight(line, "\r\n"), err
	}
}

func evaluatePiped(s *session, scope *engine.Scope) diag.List {
	last := ""
	for text := range expressions(plainLines(s.stdin, io.Discard)) {
		var diags diag.List
		last, diags = evaluate(scope, text)
		if diags.HasErrors() {
			return diags
		}
	}
	s.say(style.Plain, last)
	return nil
}

func converse(s *session, fd int, scope *engine.Scope) {
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{s.stdin, s.stdout}, "")
	next := func(prompt string) (string, error) {
		saved, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, saved) }()
		if width, height, err := term.GetSize(fd); err == nil && width > 0 {
			_ = editor.SetSize(width, height) // it fails only if the terminal is gone, which the read reports
		}
		editor.SetPrompt(prompt)
		return editor.ReadLine()
	}
	if s.noEscapes { // the editor moves the cursor with them
		next = plainLines(s.stdin, s.stdout)
	}
	for text := range expressions(next) {
		result, diags := evaluate(scope, text)
		s.report(diags)
		if !diags.HasErrors() {
			s.say(style.Plain, result)
		}
	}
}

// expressions joins lines while a bracket or a heredoc is open. It ends at "exit" or with the input.
func expressions(next lineReader) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			text, err := next("> ")
			for err == nil && isOpen(text) {
				var line string
				line, err = next("  ")
				text += "\n" + line
			}
			text = strings.TrimSpace(text)
			if text == "exit" {
				return
			}
			stopped := text != "" && !yield(text)
			if stopped || err != nil {
				return
			}
		}
	}
}

func isOpen(text string) bool {
	tokens, _ := hclsyntax.LexExpression([]byte(text+"\n"), "", hcl.InitialPos)
	depth := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace, hclsyntax.TokenOHeredoc:
			depth++
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenCHeredoc:
			depth--
		}
	}
	return depth > 0
}

func evaluate(scope *engine.Scope, text string) (string, diag.List) {
	if text == "help" {
		return consoleHelp, nil
	}
	if diags := nesting.Expression([]byte(text), "<console-input>"); diags.HasErrors() {
		return "", diags
	}
	expr, diags := hclsyntax.ParseExpression([]byte(text+"\n"), "<console-input>", hcl.InitialPos)
	if diags.HasErrors() {
		return "", diags
	}
	result, diags := scope.Eval(expr)
	if diags.HasErrors() {
		return "", diags
	}
	if ty, isType := funcs.TypeResult(result); isType {
		return view.Type(ty), diags
	}
	return view.Value(result), diags
}
