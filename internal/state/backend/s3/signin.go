package s3

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/host"
	"loam/internal/state/backend/settings"
)

// SignInArguments lists the backend's arguments that say how to reach AWS, and not where the state is.
func SignInArguments() []string {
	return settings.ArgumentsBut[config]("workspace_key_prefix", "use_lockfile", "dynamodb_table", "acl", "encrypt",
		"kms_key_id", "sse_customer_key", "skip_s3_checksum", "state_tags", "lock_tags")
}

// SignIn configures a client of another service of AWS, by its SDK's ServiceID, from any of SignInArguments.
func SignIn(ctx context.Context, h host.Host, serviceID string, arguments map[string]cty.Value) (aws.Config, error) {
	c, err := settings.Borrow[config](h, arguments)
	if err != nil {
		return aws.Config{}, err
	}
	s, err := c.signIn(ctx, h)
	if err != nil {
		return aws.Config{}, err
	}
	return s.service(serviceID, ""), nil
}
