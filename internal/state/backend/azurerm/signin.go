package azurerm

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/host"
	"loam/internal/state/backend/settings"
)

// SignInArguments lists the backend's arguments that say how to reach Entra ID, and not where the state is.
func SignInArguments() []string {
	return settings.ArgumentsBut[config]("snapshot", "timeout_seconds", "blob_endpoint", "lookup_blob_endpoint", "resource_group_name",
		"customer_provided_key", "encryption_scope", "access_key", "sas_token", "use_azuread_auth", "endpoint", "msi_endpoint",
		"ado_pipeline_service_connection_id")
}

// Token signs in to another service of Azure, from any of SignInArguments.
func Token(ctx context.Context, h host.Host, scope string, arguments map[string]cty.Value) (string, error) {
	c, err := settings.Borrow[config](h, arguments)
	if err != nil {
		return "", err
	}
	c.host = h
	a := &account{config: c}
	a.options.Transport = hostClient(h)
	if err := a.findCloud(ctx); err != nil {
		return "", err
	}
	identity, err := a.identity(ctx)
	if err != nil {
		return "", err
	}
	token, err := identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	return token.Token, err
}
