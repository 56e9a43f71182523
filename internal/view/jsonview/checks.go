package jsonview

import (
	"encoding/json"
	"strings"

	"loam/internal/addr"
	"loam/internal/state"
)

type check struct {
	Address   checkAddress      `json:"address"`
	Status    state.CheckStatus `json:"status"`
	Instances []checkInstance   `json:"instances,omitempty"`
}

type checkAddress struct {
	Key     json.RawMessage `json:"instance_key,omitempty"`
	Kind    state.CheckKind `json:"kind,omitempty"`
	Mode    string          `json:"mode,omitempty"`
	Module  string          `json:"module,omitempty"`
	Name    string          `json:"name,omitempty"`
	Display string          `json:"to_display"`
	Type    string          `json:"type,omitempty"`
}

type checkInstance struct {
	Address  checkAddress      `json:"address"`
	Status   state.CheckStatus `json:"status"`
	Problems []checkProblem    `json:"problems,omitempty"`
}

type checkProblem struct {
	Message string `json:"message"`
}

func checkOf(c state.Check) check {
	// The address of a variable, output or check has the shape of a resource's: var.name.
	at, _ := addr.ParseTarget(c.Addr)
	address := checkAddress{Kind: c.Kind, Module: at.Module.String(), Name: at.Resource.Name, Display: c.Addr}
	result := check{Status: c.Status, Address: address}
	switch c.Kind {
	case state.CheckResource:
		result.Address.Mode, result.Address.Type = at.Resource.Mode.String(), at.Resource.Type
	case state.CheckOutput:
		result.Address.Kind = "output_value"
	}
	for _, object := range c.Objects {
		at, _ := addr.ParseTarget(object.Addr)
		address := checkAddress{Key: Key(at.Key), Module: at.Module.String(), Display: object.Addr}
		instance := checkInstance{Status: object.Status, Address: address}
		for _, failure := range object.Failures {
			instance.Problems = append(instance.Problems, checkProblem{strings.TrimSpace(failure)})
		}
		result.Instances = append(result.Instances, instance)
	}
	return result
}
