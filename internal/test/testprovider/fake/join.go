package main

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/function"
)

// join is the function provider::fake::join.
type join struct{}

func (join) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "join"
}

func (join) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Parameters:        []function.Parameter{function.StringParameter{Name: "separator"}},
		VariadicParameter: function.StringParameter{Name: "parts"},
		Return:            function.StringReturn{},
	}
}

func (join) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var separator string
	var parts []string
	resp.Error = req.Arguments.Get(ctx, &separator, &parts)
	if resp.Error != nil {
		return
	}
	if i := slices.Index(parts, ""); i >= 0 {
		resp.Error = function.NewArgumentFuncError(int64(i+1), "a part must not be empty")
		return
	}
	resp.Error = resp.Result.Set(ctx, strings.Join(parts, separator))
}
