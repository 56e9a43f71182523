package program

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Shrink returns a small script that still fails, as the given one does.
func Shrink(s Script, fails func(Script) bool) Script {
	try := func(smaller Script) bool {
		ok := smaller.String() != s.String() && fails(smaller)
		if ok {
			s = smaller
		}
		return ok
	}
	for before := ""; before != s.String(); {
		before = s.String()
		for index := len(s.Steps) - 1; index >= 0; index-- {
			for _, smaller := range s.simplerSteps(index) {
				if try(smaller) {
					break
				}
			}
		}
		// Later blocks refer to earlier ones, so they go first.
		for depth := range 4 {
			for _, at := range slices.Backward(s.parts(depth)) {
				_ = try(s.without(at, nil)) || at.isArgument && try(s.without(at, hclwrite.TokensForIdentifier(`"a"`)))
			}
		}
	}
	return s
}

// simplerSteps lists the scripts that lack the step, one of its events or one of its options.
func (s Script) simplerSteps(index int) []Script {
	with := func(steps ...Step) Script {
		return Script{s.Peer, s.Encryption, slices.Concat(s.Steps[:index], steps, s.Steps[index+1:])}
	}
	step, scripts := s.Steps[index], []Script{with()}
	for i := range step.Events {
		scripts = append(scripts, with(Step{step.Files, slices.Delete(slices.Clone(step.Events), i, i+1), step.Command}))
	}
	for i, word := range step.Command {
		if strings.HasPrefix(word, "-") && word != "-auto-approve" {
			scripts = append(scripts, with(Step{step.Files, step.Events, slices.Delete(slices.Clone(step.Command), i, i+1)}))
		}
	}
	if index > 0 {
		scripts = append(scripts, with(Step{s.Steps[index-1].Files, step.Events, step.Command}))
	}
	return scripts
}

// part is a block or an argument, in every step that has it.
type part struct {
	file, path string
	isArgument bool
}

// visit calls f for each part at the given depth. The block is nil for an argument.
func visit(body *hclwrite.Body, at part, depth int, f func(at part, in *hclwrite.Body, block *hclwrite.Block)) {
	if depth == 0 {
		for _, name := range slices.Sorted(maps.Keys(body.Attributes())) {
			f(part{at.file, at.path + "/" + name, true}, body, nil)
		}
	}
	seen := map[string]int{}
	for _, block := range body.Blocks() {
		header := fmt.Sprint(block.Type(), block.Labels())
		seen[header]++
		inner := part{file: at.file, path: fmt.Sprint(at.path, "/", header, seen[header])}
		if depth == 0 {
			f(inner, body, block)
		} else if block.Type() != "required_providers" {
			visit(block.Body(), inner, depth-1, f)
		}
	}
}

func parseFile(name, content string) *hclwrite.File {
	if file, diags := hclwrite.ParseConfig([]byte(content), name, hcl.InitialPos); !diags.HasErrors() {
		return file
	}
	return hclwrite.NewEmptyFile()
}

// parts lists the parts at one depth, those of called modules before their callers'.
func (s Script) parts(depth int) (parts []part) {
	for _, step := range s.Steps {
		for name, content := range step.Files {
			visit(parseFile(name, content).Body(), part{file: name}, depth, func(at part, _ *hclwrite.Body, _ *hclwrite.Block) {
				if !slices.Contains(parts, at) {
					parts = append(parts, at)
				}
			})
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return strings.Compare(path.Dir(b.file), path.Dir(a.file)) })
	return parts
}

// without drops a part, or gives an argument another value, and then drops the files that nothing names.
func (s Script) without(cut part, value hclwrite.Tokens) Script {
	steps := slices.Clone(s.Steps)
	for index := range steps {
		files := maps.Clone(steps[index].Files)
		file := parseFile(cut.file, files[cut.file])
		visit(file.Body(), part{file: cut.file}, strings.Count(cut.path, "/")-1, func(at part, in *hclwrite.Body, block *hclwrite.Block) {
			switch {
			case at != cut:
				return
			case block != nil:
				in.RemoveBlock(block)
			case value == nil:
				in.RemoveAttribute(path.Base(at.path))
			default:
				in.SetAttributeRaw(path.Base(at.path), value)
			}
			files[cut.file] = string(file.Bytes())
		})
		steps[index].Files = named(files)
	}
	return Script{s.Peer, s.Encryption, steps}
}

func named(files map[string]string) map[string]string {
	for _, name := range slices.SortedFunc(maps.Keys(files), func(a, b string) int { return len(a) - len(b) }) {
		dir := path.Dir(name)
		if dir != "." && !strings.Contains(files[path.Join(path.Dir(dir), "main.tf")], `"./`+path.Base(dir)+`/"`) {
			delete(files, name)
		}
	}
	return files
}
