package diagview

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/lang/config"
)

var (
	codeFile = regexp.MustCompile(`\.(tf|tofu|tftest|tofutest|tfquery|tfmock|lock)(\.json|\.hcl)?$|^<console-input>$`)
	// afterName captures all of a line but the name that it assigns to.
	afterName = regexp.MustCompile(`(?m)^[ \t]*(?:"?[\w-]+"?[ \t]*[=:][ \t]*)?([^\r\n]*)`)
	// urlCredential captures a password, a token that stands for the user, or a secret parameter of a URL.
	urlCredential = regexp.MustCompile(`(?i)(?:://[^\s"/@:]*:([^\s"/@]+)@|https?://([^\s"/@:]+)@|` +
		`[?&][\w-]*(?:sshkey|token|secret|signature)[\w-]*=([^\s"&]+))`)
)

// secretSpans finds where a file spells out the value of a sensitive or ephemeral variable, or credentials in a URL.
func secretSpans(name string, f *file, broken bool, sources Sources) []span {
	finder := secretFinder{name: name, file: f}
	if sources.Config != nil {
		finder.roots = append([]*config.Tree{sources.Config}, sources.Helpers...)
	}
	switch {
	case codeFile.MatchString(name):
		finder.inCode()
	case !broken:
		finder.inAssignments(f.parsed.Body)
	case finder.anySecret():
		// Nothing tells whose value a line of a broken file is.
		for _, match := range afterName.FindAllSubmatchIndex(f.text, -1) {
			finder.add(span{match[2], match[3]})
		}
	}
	for _, match := range urlCredential.FindAllSubmatchIndex(f.text, -1) {
		for group := 2; group < len(match); group += 2 {
			finder.add(span{match[group], match[group+1]})
		}
	}
	slices.SortFunc(finder.spans, func(a, b span) int { return a.start - b.start })
	return finder.spans
}

type secretFinder struct {
	name  string
	file  *file
	roots []*config.Tree // none where the configuration has not loaded
	spans []span
}

func isSecret(v *config.Variable) bool { return v != nil && (v.Sensitive || v.Ephemeral) }

func (s *secretFinder) anySecret() bool {
	for _, root := range s.roots {
		for _, variable := range root.Variables {
			if isSecret(variable) {
				return true
			}
		}
	}
	return s.roots == nil
}

// mayBeSecret holds for an undeclared name too, which may be the misspelling of a secret one.
func (s *secretFinder) mayBeSecret(name string) bool {
	isDeclared := false
	for _, root := range s.roots {
		if isSecret(root.Variables[name]) {
			return true
		}
		isDeclared = isDeclared || root.Variables[name] != nil
	}
	return !isDeclared && s.anySecret()
}

func (s *secretFinder) add(found span) {
	if found.start < found.end {
		s.spans = append(s.spans, found)
	}
}

func (s *secretFinder) addRange(r hcl.Range) {
	if r.Filename == s.name {
		s.add(span{r.Start.Byte, r.End.Byte})
	}
}

// addLiterals hides what an expression spells out, and leaves its references readable.
func (s *secretFinder) addLiterals(e hcl.Expression) {
	node, native := e.(hclsyntax.Node)
	if !native || len(e.Variables()) == 0 {
		s.addRange(e.Range())
		return
	}
	_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
		if literal, ok := node.(*hclsyntax.LiteralValueExpr); ok && !literal.Val.IsNull() {
			s.addRange(literal.Range())
		}
		return nil
	})
}

// inAssignments covers a body that gives values to the root's variables.
func (s *secretFinder) inAssignments(body hcl.Body) {
	attributes, _ := body.JustAttributes()
	for name, attribute := range attributes {
		if s.mayBeSecret(name) {
			s.addRange(attribute.Expr.Range())
		}
	}
}

// inCode covers defaults, encryption, the arguments of module calls and of sensitive(), and the variables of tests.
func (s *secretFinder) inCode() {
	for _, block := range blocksIn(s.file.parsed.Body, "variable", "name") {
		s.inDefault(block.Body)
	}
	s.inEncryption()
	for _, root := range s.roots {
		s.inCalls(root)
	}
	body, native := s.file.parsed.Body.(*hclsyntax.Body)
	if !native {
		return
	}
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if node.Name == "sensitive" && len(node.Args) == 1 {
				s.addLiterals(node.Args[0])
			}
		case *hclsyntax.Block:
			if node.Type == "variables" && s.roots != nil {
				s.inAssignments(node.Body)
			}
		}
		return nil
	})
}

// inEncryption covers all settings of keys and methods but numbers and booleans, since a name may be the misspelling of a token's.
func (s *secretFinder) inEncryption() {
	for _, settings := range blocksIn(s.file.parsed.Body, "terraform") {
		for _, encryption := range blocksIn(settings.Body, "encryption") {
			for _, kind := range []string{"key_provider", "method"} {
				for _, block := range blocksIn(encryption.Body, kind, "type", "name") {
					s.inSettings(block.Body)
				}
			}
		}
	}
}

func (s *secretFinder) inSettings(body hcl.Body) {
	attributes, _ := body.JustAttributes()
	for _, attribute := range attributes {
		if v, _ := attribute.Expr.Value(nil); v.Type() != cty.Number && v.Type() != cty.Bool {
			s.addLiterals(attribute.Expr)
		}
	}
}

func blocksIn(body hcl.Body, kind string, labels ...string) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: kind, LabelNames: labels}}})
	return content.Blocks
}

// inDefault reads the block itself, since a variable with a faulty default may be missing from the tree.
func (s *secretFinder) inDefault(variable hcl.Body) {
	arguments := []hcl.AttributeSchema{{Name: "default"}, {Name: "sensitive"}, {Name: "ephemeral"}}
	content, _, _ := variable.PartialContent(&hcl.BodySchema{Attributes: arguments})
	isSet := func(name string) bool {
		if content.Attributes[name] == nil {
			return false
		}
		v, _ := content.Attributes[name].Expr.Value(nil)
		return !v.RawEquals(cty.False)
	}
	if fallback := content.Attributes["default"]; fallback != nil && (isSet("sensitive") || isSet("ephemeral")) {
		s.addRange(fallback.Expr.Range())
	}
}

func (s *secretFinder) inCalls(tree *config.Tree) {
	for _, child := range tree.Children {
		for name, argument := range child.Call.Arguments {
			if argument.Range.Filename == s.name && isSecret(child.Variables[name]) {
				s.addLiterals(argument.Expr)
			}
		}
		s.inCalls(child)
	}
}
