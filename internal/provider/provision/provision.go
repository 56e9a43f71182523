// Package provision holds the provisioners: local-exec, and file and remote-exec over SSH.
package provision

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/provider/schema"
)

// Provisioner runs a step after an object is created or before it is destroyed. Its values carry no marks.
type Provisioner interface {
	Schema() *schema.Block
	// Validate accepts unknown values.
	Validate(config cty.Value) diag.List
	// Run ends soon after ctx does. The connection is null where none is configured.
	// Calls of output do not overlap, and none follows the return.
	//
	// An error may quote the command and its output. Where config held a secret, pass a nil output:
	// then neither is shown. Of the connection only hosts, users and script_path are shown, and with a nil output nothing.
	Run(ctx context.Context, config, connection cty.Value, output func(line string)) diag.List
}

// Lookup returns nil for a name that no provisioner has. Programs, files and the SSH agent are the host's.
func Lookup(h host.Host, name string) Provisioner {
	switch name {
	case "local-exec":
		return localExec{h}
	case "remote-exec":
		return remoteExec{h}
	case "file":
		return file{h}
	default:
		return nil
	}
}

func optional(ty cty.Type) *schema.Attribute { return &schema.Attribute{Type: ty, Optional: true} }
func required(ty cty.Type) *schema.Attribute { return &schema.Attribute{Type: ty, Required: true} }

// text returns a string attribute, or "" for null.
func text(object cty.Value, name string) string {
	if v := object.GetAttr(name); !v.IsNull() {
		return v.AsString()
	}
	return ""
}

// texts returns the strings of a list attribute that are not null.
func texts(object cty.Value, name string) []string {
	var all []string
	if list := object.GetAttr(name); !list.IsNull() {
		for _, v := range list.Elements() {
			if !v.IsNull() {
				all = append(all, v.AsString())
			}
		}
	}
	return all
}

// exactlyOne reports whether exactly one of the attributes is set, or may be once all are known.
func exactlyOne(object cty.Value, names ...string) bool {
	set, unknown := 0, 0
	for _, name := range names {
		if v := object.GetAttr(name); !v.IsKnown() {
			unknown++
		} else if !v.IsNull() {
			set++
		}
	}
	return set == 1 || set == 0 && unknown > 0
}
