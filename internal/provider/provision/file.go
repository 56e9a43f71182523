package provision

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/mitchellh/go-homedir"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/provider/schema"
)

type file struct{}

func (file) Schema() *schema.Block {
	return &schema.Block{Attributes: map[string]*schema.Attribute{
		"source":      optional(cty.String),
		"content":     optional(cty.String),
		"destination": required(cty.String),
	}}
}

func (file) Validate(config cty.Value) diag.List {
	if !exactlyOne(config, "source", "content") {
		return diag.Errorf("Invalid file provisioner configuration", `Exactly one of "source" and "content" must be set.`)
	}
	return nil
}

func (f file) Run(ctx context.Context, config, connection cty.Value, output func(string)) diag.List {
	if diags := f.Validate(config); diags != nil {
		return diags
	}
	log := &transcript{output: output}
	work, err := fileUpload(config)
	if err == nil {
		err = onMachine(ctx, connection, log, &transcript{}, work)
	}
	return diag.FromError("file provisioner error", log.redact(err))
}

// fileUpload finds what is wrong locally before any time goes into connecting.
func fileUpload(config cty.Value) (func(*machine) error, error) {
	destination := text(config, "destination")
	if destination == "" {
		return nil, harmless("The destination must not be empty.")
	}
	if config.GetAttr("source").IsNull() {
		return func(m *machine) error { return m.uploadText(destination, 0o644, text(config, "content")) }, nil
	}
	source, err := homedir.Expand(text(config, "source"))
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(source); err != nil {
		return nil, err
	}
	if name := filepath.Base(source); name != "." && name != ".." && !strings.HasSuffix(filepath.ToSlash(text(config, "source")), "/") {
		return func(m *machine) error {
			return m.upload(receive, destination, func(s scp) error { return s.tree(source) })
		}, nil
	}
	// A trailing slash asks for the contents alone. Without the folder, scp would give its name to the first entry.
	return func(m *machine) error {
		return m.upload(func(folder string) string {
			if m.windows {
				return "scp -drt " + folder
			}
			return "mkdir -p " + folder + " && " + receive(folder)
		}, destination, func(s scp) error { return s.contents(source) })
	}, nil
}
