package cli

import (
	"bufio"
	"context"
	"flag"
	"io"
	"iter"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/term"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/lang/funcs"
	"loam/internal/lang/nesting"
	"loam/internal/view"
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
			withPlan := flags.Bool("plan", false, "Plan first, and use the planned values.")
			return func(ctx context.Context, _ []string) diag.List {
				s.input = false // the input is for expressions
				scope, diags := s.consoleScope(ctx, *withPlan)
				if diags.HasErrors() {
					return diags
				}
				defer scope.Close()
				if fd := int(s.stdin.Fd()); term.IsTerminal(fd) {
					s.report(diags)
					return s.converse(fd, scope)
				}
				return s.evaluatePiped(scope)
			}
		},
	}
}

func (s *session) consoleScope(ctx context.Context, withPlan bool) (*engine.Scope, diag.List) {
	p, diags := s.openProject(ctx, toRead, fetchNothing)
	if diags.HasErrors() {
		return nil, diags
	}
	inputs, more := s.inputs(ctx, p.tree.Module)
	if diags = append(diags, more...); diags.HasErrors() {
		return nil, diags
	}
	p.engine.Events = nil
	var planned *plan.Plan
	if withPlan {
		planned, more = p.engine.Plan(ctx, p.state, engine.PlanRequest{Inputs: inputs})
		if diags = append(diags, more...); ctx.Err() != nil {
			return nil, append(diags, interrupted()...)
		} else if diags.HasErrors() { // the console is where people look for the cause
			s.report(append(diags, diag.Warnf("The plan is incomplete", "What could not be planned has its stored value, or none.")...))
			diags = nil
		}
		if planned != nil {
			p.state = planned.Prior
		}
	}
	for name, v := range p.tree.Variables {
		if _, set := inputs[name]; !set && v.Default == cty.NilVal {
			inputs[name] = engine.Input{Value: cty.DynamicVal}
		}
	}
	scope, more := p.engine.Scope(ctx, p.state, planned, inputs)
	return scope, append(diags, more...)
}

func (s *session) evaluatePiped(scope *engine.Scope) diag.List {
	lines, last := bufio.NewReader(s.stdin), ""
	next := func(string) (string, error) {
		line, err := lines.ReadString('\n')
		if line != "" {
			err = nil
		}
		return strings.TrimRight(line, "\r\n"), err
	}
	for text := range expressions(next) {
		var diags diag.List
		if last, diags = evaluate(scope, text); diags.HasErrors() {
			return diags
		}
	}
	s.printf("%s\n", last)
	return nil
}

func (s *session) converse(fd int, scope *engine.Scope) diag.List {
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
	for text := range expressions(next) {
		result, diags := evaluate(scope, text)
		if s.report(diags); !diags.HasErrors() {
			s.printf("%s\n", result)
		}
	}
	return nil
}

// expressions joins lines while a bracket or a heredoc is open. It ends at "exit" or with the input.
func expressions(next func(prompt string) (string, error)) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			text, err := next("> ")
			for err == nil && isOpen(text) {
				var line string
				line, err = next("  ")
				text += "\n" + line
			}
			if text = strings.TrimSpace(text); text == "exit" || text != "" && !yield(text) || err != nil {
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
