package project

import (
	"maps"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/lang/config"
	"loam/internal/state/backend"
	"loam/internal/state/backend/azurerm"
	"loam/internal/state/backend/cloud"
	"loam/internal/state/backend/gcs"
	"loam/internal/state/backend/http"
	"loam/internal/state/backend/local"
	"loam/internal/state/backend/pg"
	"loam/internal/state/backend/s3"
)

// backendKinds lists each type of backend block that Loam has. Only the one in use is built, since each has a schema to derive.
func backendKinds(signIn cloud.SignIn) map[string]func() backend.Kind {
	return map[string]func() backend.Kind{
		"azurerm": azurerm.Kind,
		"cloud":   func() backend.Kind { return cloud.Kind(signIn) },
		"gcs":     gcs.Kind,
		"http":    http.Kind,
		"local":   local.Kind,
		"pg":      pg.Kind,
		"remote":  func() backend.Kind { return cloud.RemoteKind(signIn) },
		"s3":      s3.Kind,
	}
}

// otherBackends are the types that only Terraform or OpenTofu has.
func otherBackends() []string {
	return []string{"consul", "cos", "inmem", "kubernetes", "oci", "oss"}
}

// backendLabels are the kinds that a backend block can name.
func backendLabels() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(backendKinds(nil))), func(name string) bool { return name == cloud.Name })
}

// checkBackendType refuses a type that no tool has. A configuration with another tool's type is valid.
func checkBackendType(root *config.Module) diag.List {
	if root.Backend == nil || len(root.Backend.Labels) == 0 {
		return nil
	}
	name, known := root.Backend.Labels[0], append(otherBackends(), backendLabels()...)
	if slices.Contains(known, name) {
		return nil
	}
	return diag.At(root.Backend.DefRange,
		diag.Errorf("Unsupported backend type", "There is no backend type named %q.%s", name, diag.Suggest(name, known)))
}

// backendKind finds a kind by name. The name "cloud" stands for a cloud block.
func backendKind(name string) (backend.Kind, diag.List) { return backendKindWith(nil, name) }

// backendKindWith is backendKind for connecting.
func backendKindWith(signIn cloud.SignIn, name string) (backend.Kind, diag.List) {
	if kind := backendKinds(signIn)[name]; kind != nil {
		return kind(), nil
	}
	names := backendLabels()
	return backend.Kind{}, diag.Errorf("Unsupported backend type",
		"Loam does not have the %q backend, so it cannot reach this state.%s Its backends are: %s.\n\n"+
			"To move the state, for each workspace:\n"+
			"  1. With the tool that you use now:  terraform state pull > moved.tfstate\n"+
			"  2. Replace the block with a backend that Loam has.\n"+
			"  3. loam init -reconfigure && loam state push moved.tfstate",
		name, diag.Suggest(name, names), strings.Join(names, ", "))
}
