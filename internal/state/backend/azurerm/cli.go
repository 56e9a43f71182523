package azurerm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"loam/internal/host"
)

// cli gets tokens from the host's az. The SDK's own credential can only run the process's, in the process's environment.
type cli struct {
	host                 host.Host
	tenant, subscription string // at most one, since az takes no more
}

// cliIdentity names the tenant only if az is signed in to another: in Cloud Shell, or as a managed identity, az refuses --tenant.
func (a *account) cliIdentity(ctx context.Context) (azcore.TokenCredential, error) {
	az := cli{host: a.host}
	if a.Tenant == "" {
		az.subscription = a.Subscription
	} else if !strings.EqualFold(az.account(ctx, "tenantId"), a.Tenant) {
		az.tenant = a.Tenant
	}
	return az, nil
}

// account returns a field of the selected account, or "": if az fails here, asking it for a token says why.
func (c cli) account(ctx context.Context, field string) string {
	output, _ := c.run(ctx, "account", "show", "--query", field, "--output", "tsv")
	return strings.TrimSpace(string(output))
}

// GetToken implements azcore.TokenCredential.
func (c cli) GetToken(ctx context.Context, asked policy.TokenRequestOptions) (azcore.AccessToken, error) {
	if asked.Claims != "" {
		return azcore.AccessToken{}, fmt.Errorf("the service wants a stronger sign-in. Run: az login --claims-challenge %s",
			base64.StdEncoding.EncodeToString([]byte(asked.Claims)))
	} else if len(asked.Scopes) != 1 {
		return azcore.AccessToken{}, errors.New("az gives a token for one scope at a time")
	}
	args := []string{"account", "get-access-token", "--output", "json", "--resource", strings.TrimSuffix(asked.Scopes[0], "/.default")}
	if c.subscription != "" {
		args = append(args, "--subscription", c.subscription)
	} else if tenant := cmp.Or(c.tenant, asked.TenantID); tenant != "" {
		args = append(args, "--tenant", tenant)
	}
	output, err := c.run(ctx, args...)
	if err != nil {
		return azcore.AccessToken{}, err
	}
	var token struct {
		AccessToken string
		Unix        int64  `json:"expires_on"`
		Local       string `json:"expiresOn"` // all that az gave before 2.54
	}
	err = json.Unmarshal(output, &token)
	expires := time.Unix(token.Unix, 0)
	if err == nil && token.Unix == 0 {
		expires, err = time.ParseInLocation(time.DateTime, token.Local, time.Local)
	}
	if err != nil || token.AccessToken == "" {
		return azcore.AccessToken{}, errors.New(`"az account get-access-token" did not print a token and its expiry as JSON`)
	}
	return azcore.AccessToken{Token: token.AccessToken, ExpiresOn: expires}, nil
}

// plainArgument is what stays text on Windows too, where az is a batch file.
var plainArgument = regexp.MustCompile(`^[\w./: -]*$`)

func (c cli) run(ctx context.Context, args ...string) ([]byte, error) {
	for _, arg := range args {
		if !plainArgument.MatchString(arg) {
			return nil, fmt.Errorf("%q cannot be passed to az. Name a tenant or a subscription by its ID", arg)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var complaint bytes.Buffer
	cmd := c.host.Command(ctx, "az", args...)
	cmd.Stderr, cmd.WaitDelay = &complaint, 100*time.Millisecond // its telemetry outlives it, and keeps the pipes open
	output, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("the Azure CLI failed: %s", cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return output, nil
}
