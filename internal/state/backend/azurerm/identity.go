package azurerm

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"loam/internal/state/backend/settings"
)

func (a *account) allowsCLI() bool { return a.UseCLI == nil || *a.UseCLI }

// identity returns the first way of signing in to Entra ID that is configured.
func (a *account) identity(ctx context.Context) (azcore.TokenCredential, error) {
	client, clientErr := settings.TextOrFile(a.Client, a.ClientFile)
	secret, secretErr := settings.TextOrFile(a.Secret, a.SecretFile)
	if err := errors.Join(clientErr, secretErr); err != nil {
		return nil, err
	}
	private := a.MetadataHost != "" // the public cloud does not know its authority
	switch {
	case a.Certificate+a.CertificateFile != "":
		return a.certificateIdentity(client, private)
	case secret != "":
		return azidentity.NewClientSecretCredential(a.Tenant, client, secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: a.options, DisableInstanceDiscovery: private})
	case a.UseWorkloadIdentity:
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: a.options, DisableInstanceDiscovery: private, TenantID: a.Tenant, ClientID: client})
	case a.UseOIDC && a.OIDCToken+a.OIDCTokenFile+a.OIDCRequestURL != "":
		return azidentity.NewClientAssertionCredential(a.Tenant, client, a.assertion,
			&azidentity.ClientAssertionCredentialOptions{ClientOptions: a.options, DisableInstanceDiscovery: private})
	case a.UseManagedIdentity:
		options := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: a.options}
		if client != "" {
			options.ID = azidentity.ClientID(client)
		}
		return azidentity.NewManagedIdentityCredential(options)
	case a.allowsCLI():
		return a.cliIdentity(ctx)
	}
	return nil, errors.New("no way of signing in to Entra ID is configured: set use_cli, use_oidc with its token, use_msi, use_aks_workload_identity, client_secret or client_certificate")
}

// cliIdentity names the tenant only if az is signed in to another: in Cloud Shell, or as a managed identity, az refuses --tenant.
func (a *account) cliIdentity(ctx context.Context) (azcore.TokenCredential, error) {
	options := &azidentity.AzureCLICredentialOptions{}
	if a.Tenant == "" { // az takes only one of the two
		options.Subscription = a.Subscription
		return azidentity.NewAzureCLICredential(options)
	}
	// If az fails here, asking it for the token says why.
	current, _ := exec.CommandContext(ctx, "az", "account", "show", "--query", "tenantId", "--output", "tsv").Output()
	if !strings.EqualFold(strings.TrimSpace(string(current)), a.Tenant) {
		options.TenantID = a.Tenant
	}
	return azidentity.NewAzureCLICredential(options)
}

func (a *account) certificateIdentity(client string, private bool) (azcore.TokenCredential, error) {
	bundle, err := base64.StdEncoding.DecodeString(a.Certificate)
	if a.Certificate == "" {
		bundle, err = os.ReadFile(settings.Path(a.CertificateFile))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the client certificate: %w", err)
	}
	chain, key, err := azidentity.ParseCertificates(bundle, []byte(a.CertificatePassword))
	if err != nil {
		return nil, fmt.Errorf("cannot open the client certificate: %w. Check client_certificate_password, and export a PFX file with \"openssl pkcs12 -legacy\"", err)
	}
	return azidentity.NewClientCertificateCredential(a.Tenant, client, chain, key,
		&azidentity.ClientCertificateCredentialOptions{ClientOptions: a.options, DisableInstanceDiscovery: private})
}

// assertion returns an OIDC token: the one given, or a new one from Azure Pipelines or GitHub Actions.
func (a *account) assertion(ctx context.Context) (string, error) {
	if a.OIDCToken+a.OIDCTokenFile != "" {
		return settings.TextOrFile(a.OIDCToken, a.OIDCTokenFile)
	}
	address, err := url.Parse(a.OIDCRequestURL)
	if err != nil {
		return "", errors.New("oidc_request_url is not a URL")
	}
	method, query := http.MethodGet, address.Query()
	if a.ServiceConnection != "" {
		method = http.MethodPost
		query.Set("api-version", "7.1")
		query.Set("serviceConnectionId", a.ServiceConnection)
	} else if !query.Has("audience") {
		query.Set("audience", "api://AzureADTokenExchange")
	}
	address.RawQuery = query.Encode()
	var answer struct{ Value, OIDCToken string }
	if err := a.call(ctx, method, address.String(), a.OIDCRequestToken, &answer); err != nil {
		return "", fmt.Errorf("cannot get an OIDC token: %w", err)
	}
	return cmp.Or(answer.OIDCToken, answer.Value), nil
}
