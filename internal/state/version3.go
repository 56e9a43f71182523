package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"loam/internal/addr"
)

// Version 3 was written by Terraform 0.7 to 0.11.

type moduleV3 struct {
	Path      []string              `json:"path"` // starts with "root"
	Outputs   map[string]outputJSON `json:"outputs"`
	Resources map[string]resourceV3 `json:"resources"` // by [data.]type.name[.index]
}

type resourceV3 struct {
	Provider string     `json:"provider"`
	Primary  *objectV3  `json:"primary"`
	Deposed  []objectV3 `json:"deposed"`
}

type objectV3 struct {
	ID         string                    `json:"id"`
	Attributes map[string]string         `json:"attributes"`
	Meta       map[string]jsontext.Value `json:"meta"`
	Tainted    bool                      `json:"tainted"`
}

// upgradeVersion3 moves the file's modules into its resources and outputs. As in Terraform,
// depends_on is dropped: the next refresh records the dependencies.
func upgradeVersion3(file *fileJSON) error {
	var modules []moduleV3
	if raw := file.Unknown["modules"]; raw != nil {
		if err := unmarshal(raw, &modules); err != nil {
			return fmt.Errorf("modules: %w", err)
		}
	}
	file.Unknown, file.Outputs = nil, map[string]outputJSON{}
	for _, module := range modules {
		in := addr.Root
		for _, name := range module.Path[min(1, len(module.Path)):] {
			in = in.Child(name)
		}
		for _, key := range slices.Sorted(maps.Keys(module.Resources)) {
			resource, err := module.Resources[key].upgrade(in, key)
			if err != nil {
				return fmt.Errorf("resource %q: %w", key, err)
			}
			file.Resources = append(file.Resources, resource)
		}
		for name, output := range module.Outputs {
			if in == addr.Root {
				output.Type, _ = ctyjson.MarshalType(outputTypeV3(output.Value)) // a bad value is reported when it is decoded
				file.Outputs[name] = output
			}
		}
	}
	return nil
}

// outputTypeV3 makes lists and maps of strings where it can, since Terraform 0.11 had no tuples.
func outputTypeV3(raw jsontext.Value) cty.Type {
	for _, ty := range []cty.Type{cty.String, cty.List(cty.String), cty.Map(cty.String)} {
		if _, err := decodeValue(raw, ty); err == nil {
			return ty
		}
	}
	if ty, err := ctyjson.ImpliedType(raw); err == nil {
		return ty
	}
	return cty.DynamicPseudoType
}

func (r resourceV3) upgrade(module addr.Module, key string) (resourceJSON, error) {
	out := resourceJSON{Module: string(module), Mode: addr.Managed.String(), Provider: r.Provider}
	key, isData := strings.CutPrefix(key, "data.")
	if isData {
		out.Mode = addr.Data.String()
	}
	var index string
	out.Type, key, _ = strings.Cut(key, ".")
	out.Name, index, _ = strings.Cut(key, ".")
	if !strings.Contains(r.Provider, "provider.") {
		implied, _, _ := strings.Cut(out.Type, "_")
		out.Provider = strings.TrimPrefix(string(module)+".provider."+cmp.Or(r.Provider, implied), ".")
	}
	for i, object := range append([]objectV3{{}}, r.Deposed...) {
		deposed := fmt.Sprintf("%08x", i)
		if i == 0 {
			if r.Primary == nil {
				continue
			}
			object, deposed = *r.Primary, ""
		}
		instance, err := object.upgrade()
		if err != nil {
			return out, err
		}
		instance.Key, instance.Deposed = jsontext.Value(index), deposed
		out.Instances = append(out.Instances, instance)
	}
	return out, nil
}

func (o objectV3) upgrade() (instanceJSON, error) {
	out := instanceJSON{Flatmap: map[string]string{"id": o.ID}}
	maps.Copy(out.Flatmap, o.Attributes)
	if o.Tainted {
		out.Status = statusTainted
	}
	var err error
	if version := o.Meta["schema_version"]; version != nil {
		out.SchemaVersion, err = strconv.ParseInt(strings.Trim(string(version), `"`), 10, 64)
		if err != nil {
			return out, fmt.Errorf("schema_version: %w", err)
		}
	}
	delete(o.Meta, "schema_version")
	if len(o.Meta) > 0 {
		out.Private, err = json.Marshal(o.Meta, jsonOptions)
	}
	return out, err
}
