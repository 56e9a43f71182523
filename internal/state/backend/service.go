package backend

import (
	"context"
	"errors"
	"strings"
)

// Service is a Backend whose workspaces are records of a service, which gives them settings and permissions.
// It takes a state only from whoever holds the lock.
type Service interface {
	Backend
	// Inspect changes nothing.
	Inspect(ctx context.Context, name string) (Standing, error)
	// Adopt creates a workspace, or gives one that exists the backend's tags.
	Adopt(ctx context.Context, name string) error
	// Outputs returns a state that has only the outputs, or nothing where there is no state. It is never encrypted.
	// They are those from before the present lock was taken. Where there are none, it fails with ErrNoOutputs.
	Outputs(ctx context.Context, name string) ([]byte, error)
}

// Standing is what a service says of a workspace.
type Standing struct {
	Place       Place
	Exists      bool
	MustExist   bool   // its name is not one to create a workspace by
	Foreign     bool   // it exists, but Workspaces does not list it
	OutputsOnly bool   // the caller may not read the state
	ReadOnly    bool   // the caller may not write it
	RemoteMode  string // the execution mode, if the service itself runs the plans; for a missing workspace, the one it would inherit
	ToolVersion string // of the Terraform that those runs use: a version, a constraint, "latest" or nothing
}

// ErrNoOutputs keeps an encrypted state from passing for one without outputs.
var ErrNoOutputs = errors.New("the token may read only outputs, and the service shows none: the state has none, or is encrypted")

// Naming says how a service's workspaces are named here. All of them have a name there, so there is no default one unless it is Only.
type Naming struct {
	Only   string // the name of the backend's only workspace; empty where it has many
	OnlyAs string // the service's name for that one
	Prefix string // what the service's names start with
}

// The errors for a name that a Naming has no room for.
var (
	ErrNoDefault = errors.New(`this backend has no default workspace. Run "loam workspace select NAME" or "loam workspace new NAME"`)
	ErrOnlyOne   = errors.New("this backend has only the workspace that its block names. For several, give tags or a prefix")
)

// Full returns the service's name for a workspace. As in the references, one that has the prefix does not get it again.
func (n Naming) Full(name string) (string, error) {
	switch {
	case n.Only != "" && (name == n.Only || name == DefaultWorkspace):
		return n.OnlyAs, nil
	case n.Only != "":
		return "", ErrOnlyOne
	case name == DefaultWorkspace:
		return "", ErrNoDefault
	}
	return n.Prefix + strings.TrimPrefix(name, n.Prefix), nil
}
