package provision

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/provider/schema"
)

type file struct{ host host.Host }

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
	work, err := f.upload(config)
	if err == nil {
		err = onMachine(ctx, f.host, connection, log, &transcript{}, work)
	}
	return diag.FromError("file provisioner error", log.redact(err))
}

// upload finds what is wrong locally before any time goes into connecting.
func (f file) upload(config cty.Value) (func(*machine) error, error) {
	destination := text(config, "destination")
	if destination == "" {
		return nil, harmless("The destination must not be empty.")
	}
	if config.GetAttr("source").IsNull() {
		return func(m *machine) error { return m.uploadText(destination, 0o644, text(config, "content")) }, nil
	}
	source, err := f.host.ExpandHome(text(config, "source"))
	if err != nil {
		return nil, err
	}
	located := f.host.Path(source)
	if _, err := os.Stat(located); err != nil {
		return nil, f.host.AsGiven(source, err)
	}
	name := filepath.Base(source)
	if name != "." && name != ".." && !strings.HasSuffix(filepath.ToSlash(text(config, "source")), "/") {
		return func(m *machine) error {
			return m.upload(receive, destination, func(s scp) error { return s.tree(located) })
		}, nil
	}
	// A trailing slash asks for the contents alone. Without the folder, scp would give its name to the first entry.
	return func(m *machine) error {
		return m.upload(func(folder string) string {
			if m.windows {
				return "scp -drt " + folder
			}
			return "mkdir -p " + folder + " && " + receive(folder)
		}, destination, func(s scp) error { return s.contents(located) })
	}, nil
}
