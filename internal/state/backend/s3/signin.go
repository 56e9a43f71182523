package s3

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/host"
	"loam/internal/state/backend/settings"
	"loam/internal/value"
)

// SignInArguments lists the backend's arguments that say how to reach AWS, and not where the state is.
func SignInArguments() []string {
	storage := []string{"bucket", "key", "workspace_key_prefix", "use_lockfile", "dynamodb_table", "acl", "encrypt",
		"kms_key_id", "sse_customer_key", "skip_s3_checksum", "state_tags", "lock_tags"}
	all := slices.Sorted(maps.Keys(Kind().Schema.Attributes))
	return slices.DeleteFunc(all, func(name string) bool { return slices.Contains(storage, name) })
}

// SignIn configures a client of another service of AWS, by its SDK's ServiceID, from any of SignInArguments.
func SignIn(ctx context.Context, h host.Host, serviceID string, arguments map[string]cty.Value) (aws.Config, error) {
	all := map[string]cty.Value{"bucket": cty.StringVal("unused"), "key": cty.StringVal("unused")}
	maps.Copy(all, arguments)
	typed, err := Kind().Schema.Coerce(cty.ObjectVal(all))
	if err != nil {
		return aws.Config{}, errors.New(value.ErrorText(err))
	}
	c, err := settings.Decode[config](h, typed)
	if err != nil {
		return aws.Config{}, err
	}
	s, err := c.signIn(ctx, h)
	if err != nil {
		return aws.Config{}, err
	}
	return s.service(serviceID, ""), nil
}
