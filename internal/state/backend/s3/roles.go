package s3

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"

	"loam/internal/host"
	"loam/internal/state/backend/settings"
)

// sts is the only client of STS, wherever a role was named. Calls that need no signature take nil.
func (s *session) sts(signer aws.CredentialsProvider) *sts.Client {
	return sts.NewFromConfig(s.service(sts.ServiceID, s.Endpoints.STS), func(o *sts.Options) {
		o.Region, o.Credentials = cmp.Or(s.STSRegion, o.Region), signer
	})
}

// assumeRoles exchanges the session's credentials for those of the block's roles.
func (s *session) assumeRoles() error {
	if web := s.WebIdentity; web != nil {
		duration, err := sessionLength("assume_role_with_web_identity", web.Duration)
		if err != nil {
			return err
		}
		adjust := func(o *stscreds.WebIdentityRoleOptions) {
			o.RoleSessionName, o.Duration, o.Policy, o.PolicyARNs = web.Session, duration, optional(web.Policy), policies(web.PolicyARNs)
		}
		token := identityToken{s.host, web.Token, s.expand(web.TokenFile)}
		s.sdk.Credentials = aws.NewCredentialsCache(stscreds.NewWebIdentityRoleProvider(s.sts(nil), web.ARN, token, adjust))
	}
	if role := s.AssumeRole; role != nil {
		duration, err := sessionLength("assume_role", role.Duration)
		if err != nil {
			return err
		}
		provider := stscreds.NewAssumeRoleProvider(s.sts(s.sdk.Credentials), role.ARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.Duration, o.Policy = role.Session, duration, optional(role.Policy)
			o.PolicyARNs, o.TransitiveTagKeys = policies(role.PolicyARNs), role.TransitiveTags
			o.ExternalID, o.SourceIdentity = optional(role.ExternalID), optional(role.SourceIdentity)
			for key, value := range role.Tags {
				o.Tags = append(o.Tags, ststypes.Tag{Key: &key, Value: &value})
			}
		})
		s.sdk.Credentials = aws.NewCredentialsCache(provider, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
	}
	return nil
}

type identityToken struct {
	host       host.Host
	text, file string
}

// GetIdentityToken implements stscreds.IdentityTokenRetriever. The file is read anew each time, since it is rotated.
func (t identityToken) GetIdentityToken() ([]byte, error) {
	token, err := settings.TextOrFile(t.host, t.text, t.file)
	return []byte(token), err
}

func sessionLength(argument, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	length, err := time.ParseDuration(text)
	if err != nil || length < 15*time.Minute || length > 12*time.Hour {
		return 0, fmt.Errorf(`%s.duration must be from "15m" to "12h"`, argument)
	}
	return length, nil
}

func policies(arns []string) (described []ststypes.PolicyDescriptorType) {
	for _, arn := range arns {
		described = append(described, ststypes.PolicyDescriptorType{Arn: &arn})
	}
	return described
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (s *session) checkAccount(ctx context.Context) error {
	if len(s.AllowedAccounts)+len(s.DeniedAccounts) == 0 {
		return nil
	}
	identity, err := s.sts(s.sdk.Credentials).GetCallerIdentity(ctx, nil)
	if err != nil {
		return fmt.Errorf("cannot tell which AWS account this is: %w", err)
	}
	switch account := aws.ToString(identity.Account); {
	case slices.Contains(s.DeniedAccounts, account):
		return fmt.Errorf("the AWS account %s is in forbidden_account_ids", account)
	case len(s.AllowedAccounts) > 0 && !slices.Contains(s.AllowedAccounts, account):
		return fmt.Errorf("the AWS account %s is not in allowed_account_ids", account)
	}
	return nil
}
