package cliconfig

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/hcl/token"

	"loam/internal/addr"
	"loam/internal/host/textfile"
)

// These files are in HCL's first syntax, which allows quoted argument names.

func (c *Config) read(path string) error {
	data, err := os.ReadFile(c.Host.Path(path))
	if err != nil {
		return c.Host.AsGiven(path, err)
	}
	data, err = textfile.Decode(data)
	if err != nil {
		return err
	}
	return c.merge(path, data)
}

// merge adds those of a file's settings that no earlier file gave.
func (c *Config) merge(path string, text []byte) (err error) {
	// The parser panics on some malformed text, and its messages quote the text, which may be a token.
	malformed := errors.New("the syntax is wrong; check the quotes and braces")
	defer func() {
		if recover() != nil {
			err = malformed
		}
	}()
	file, err := hcl.ParseBytes(text)
	if place, ok := errors.AsType[*parser.PosError](err); ok {
		return fmt.Errorf("at or before line %d %w", place.Pos.Line, malformed)
	} else if err != nil {
		return malformed
	}
	var raw struct {
		PluginCacheDir string `hcl:"plugin_cache_dir"`
		Credentials    map[string]struct {
			Token string `hcl:"token"`
		} `hcl:"credentials"`
		Helpers map[string]struct {
			Args []string `hcl:"args"`
		} `hcl:"credentials_helper"`
		Hosts map[string]struct {
			Services map[string]any `hcl:"services"`
		} `hcl:"host"`
	}
	if err := hcl.DecodeObject(&raw, file); err != nil {
		return err
	}
	c.PluginCacheDir = cmp.Or(c.PluginCacheDir, os.Expand(raw.PluginCacheDir, c.Host.Getenv))
	for name, block := range raw.Credentials {
		host, err := ParseHost(name)
		if err != nil {
			return fmt.Errorf("in a credentials block, %w", err)
		}
		c.tokens[host] = cmp.Or(c.tokens[host], storedToken{block.Token, path})
	}
	for name, block := range raw.Helpers {
		c.helper = cmp.Or(c.helper, &helper{name, block.Args})
	}
	for name, block := range raw.Hosts {
		host, err := ParseHost(name)
		if err != nil {
			return fmt.Errorf("in a host block, %w", err)
		}
		if c.Services[host] == nil {
			c.Services[host] = map[string]string{}
			for service, location := range block.Services {
				if text, ok := location.(string); ok {
					c.Services[host][service] = text
				}
			}
		}
	}
	top := file.Node.(*ast.ObjectList)
	c.mergeOCI(path, top)
	return c.mergeInstallation(top.Filter("provider_installation").Items)
}

func (c *Config) mergeInstallation(blocks []*ast.ObjectItem) error {
	if len(blocks) == 0 {
		return nil
	}
	if c.Methods != nil {
		return errors.New("there may be only one provider_installation block among all the files")
	}
	c.Methods = []Method{}
	for _, block := range blocks {
		items := []*ast.ObjectItem{block} // JSON's nested objects arrive as one item with several keys
		if body, ok := block.Val.(*ast.ObjectType); ok && len(block.Keys) == 0 {
			items = body.List.Items
		}
		for _, item := range items {
			if len(item.Keys) != 1 {
				return fmt.Errorf("on line %d, provider_installation holds only blocks without labels", item.Val.Pos().Line)
			}
			if err := c.addMethod(item.Keys[0].Token, item.Val); err != nil {
				return fmt.Errorf("in %s on line %d, %w", item.Keys[0].Token.Text, item.Pos().Line, err)
			}
		}
	}
	return nil
}

func (c *Config) addMethod(name token.Token, body ast.Node) error {
	kind := MethodKind(fmt.Sprint(name.Value()))
	if kind == "dev_overrides" {
		return c.addOverrides(body)
	}
	var raw struct {
		Path     string   `hcl:"path"`
		URL      string   `hcl:"url"`
		Template string   `hcl:"repository_template"`
		Include  []string `hcl:"include"`
		Exclude  []string `hcl:"exclude"`
		Trusts   bool     `hcl:"trust_all_hashes"`
	}
	if err := hcl.DecodeObject(&raw, body); err != nil {
		return err
	}
	method := Method{Kind: kind}
	var err error
	switch kind {
	case Direct:
	case FilesystemMirror:
		method.Location = raw.Path
		if raw.Path == "" {
			return errors.New("a path is needed")
		}
	case NetworkMirror:
		method, err = NewNetworkMirror(raw.URL)
		if err != nil {
			return err
		}
		method.TrustsAllHashes = raw.Trusts
	case OCIMirror:
		method.Location = raw.Template
	default:
		return errors.New("the method is not supported: use direct, filesystem_mirror, network_mirror, oci_mirror or dev_overrides")
	}
	method.Include, err = parsePatterns(raw.Include)
	if err != nil {
		return err
	}
	method.Exclude, err = parsePatterns(raw.Exclude)
	if err != nil {
		return err
	}
	c.Methods = append(c.Methods, method)
	if kind == OCIMirror {
		return method.checkTemplate()
	}
	return nil
}

// NewNetworkMirror returns the method for a mirror's base URL.
func NewNetworkMirror(location string) (Method, error) {
	if u, err := url.Parse(location); err != nil || u.Scheme != "https" || u.Host == "" {
		return Method{}, errors.New("a network mirror's url must start with https://")
	}
	return Method{Kind: NetworkMirror, Location: location}, nil
}

func parsePatterns(texts []string) ([]Pattern, error) {
	var patterns []Pattern
	for _, text := range texts {
		pattern, err := parsePattern(text)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func (c *Config) addOverrides(body ast.Node) error {
	var dirs map[string]string
	if err := hcl.DecodeObject(&dirs, body); err != nil {
		return err
	}
	for source, dir := range dirs {
		provider, err := addr.ParseProvider(source)
		if err != nil {
			return fmt.Errorf("%q is wrong: %w", source, err)
		}
		c.DevOverrides[provider] = filepath.Clean(dir)
	}
	return nil
}
