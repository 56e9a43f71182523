package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/aws/smithy-go/logging"
	"golang.org/x/net/http/httpproxy"

	"loam/internal/state/backend/settings"
)

// session runs the SDK's credential chain, and then assumes the configured roles.
func (c *config) session(ctx context.Context) (aws.Config, error) {
	options, err := c.loadOptions()
	if err != nil {
		return aws.Config{}, err
	}
	session, err := awsconfig.LoadDefaultConfig(ctx, func(o *awsconfig.LoadOptions) error {
		*o = options
		return nil
	})
	if err != nil {
		return session, err
	}
	if session.Region == "" {
		return session, errors.New("no region is set: set region, AWS_REGION or AWS_DEFAULT_REGION")
	}
	if err := c.assumeRoles(&session); err != nil {
		return session, err
	}
	if _, err := session.Credentials.Retrieve(ctx); err != nil {
		return session, fmt.Errorf("no valid AWS credentials were found: %w", err)
	}
	return session, c.checkAccount(ctx, session)
}

func (c *config) loadOptions() (o awsconfig.LoadOptions, err error) {
	o = awsconfig.LoadOptions{
		Region: c.Region, SharedConfigProfile: c.Profile, RetryMaxAttempts: *c.MaxRetries + 1, Logger: logging.Nop{},
		SharedConfigFiles: paths(c.ConfigFiles), SharedCredentialsFiles: paths(c.CredentialsFiles),
		EC2IMDSEndpoint: c.MetadataEndpoint, HTTPClient: awshttp.NewBuildableClient().WithTransportOptions(c.adjustTransport),
	}
	if c.AccessKey != "" {
		o.Credentials = credentials.NewStaticCredentialsProvider(c.AccessKey, c.SecretKey, c.Token)
	}
	if c.SkipMetadata != nil {
		if o.EC2IMDSClientEnableState = imds.ClientEnabled; *c.SkipMetadata {
			o.EC2IMDSClientEnableState = imds.ClientDisabled
		}
	}
	if c.DualStack {
		o.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
	}
	if c.FIPS {
		o.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
	}
	if c.Endpoints.SSO != "" {
		o.SSOProviderOptions = func(p *ssocreds.Options) {
			if client, ok := p.Client.(*sso.Client); ok {
				p.Client = sso.New(client.Options(), func(o *sso.Options) { o.BaseEndpoint = endpoint(c.Endpoints.SSO, nil) })
			}
		}
	}
	if o.EC2IMDSEndpointMode.SetFromString(c.MetadataMode) != nil {
		return o, errors.New(`ec2_metadata_service_endpoint_mode must be "IPv4" or "IPv6"`)
	}
	if c.RetryMode != "" {
		if o.RetryMode, err = aws.ParseRetryMode(c.RetryMode); err != nil {
			return o, errors.New(`retry_mode must be "standard" or "adaptive"`)
		}
	}
	if c.CABundle != "" {
		bundle, err := os.ReadFile(settings.Path(c.CABundle))
		if err != nil {
			return o, fmt.Errorf("custom_ca_bundle: %w", err)
		}
		o.CustomCABundle = strings.NewReader(string(bundle))
	}
	return o, nil
}

func (c *config) adjustTransport(transport *http.Transport) {
	proxies := httpproxy.FromEnvironment()
	proxies.HTTPProxy = *cmp.Or(c.HTTPProxy, &proxies.HTTPProxy)
	proxies.HTTPSProxy = *cmp.Or(c.HTTPSProxy, &proxies.HTTPSProxy)
	proxies.NoProxy = *cmp.Or(c.NoProxy, &proxies.NoProxy)
	choose := proxies.ProxyFunc()
	transport.Proxy = func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
	transport.TLSClientConfig.InsecureSkipVerify = c.Insecure
	transport.ResponseHeaderTimeout = time.Minute
}

func paths(given []string) (expanded []string) {
	for _, path := range given {
		expanded = append(expanded, settings.Path(path))
	}
	return expanded
}

// endpoint returns the configured URL, or else what the SDK found. A bare host is taken as HTTPS.
func endpoint(configured string, found *string) *string {
	switch {
	case configured == "":
		return found
	case strings.Contains(configured, "://"):
		return &configured
	}
	return new("https://" + configured)
}

func (c *config) sts(session aws.Config) *sts.Client {
	return sts.NewFromConfig(session, func(o *sts.Options) {
		o.Region, o.BaseEndpoint = cmp.Or(c.STSRegion, o.Region), endpoint(c.Endpoints.STS, o.BaseEndpoint)
	})
}

func (c *config) assumeRoles(session *aws.Config) error {
	if web := c.WebIdentity; web != nil {
		duration, err := sessionLength("assume_role_with_web_identity", web.Duration)
		if err != nil {
			return err
		}
		session.Credentials = aws.NewCredentialsCache(stscreds.NewWebIdentityRoleProvider(c.sts(*session), web.ARN, web, func(o *stscreds.WebIdentityRoleOptions) {
			o.RoleSessionName, o.Duration, o.Policy, o.PolicyARNs = web.Session, duration, optional(web.Policy), policies(web.PolicyARNs)
		}))
	}
	if role := c.AssumeRole; role != nil {
		duration, err := sessionLength("assume_role", role.Duration)
		if err != nil {
			return err
		}
		session.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(c.sts(*session), role.ARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.Duration, o.Policy, o.PolicyARNs = role.Session, duration, optional(role.Policy), policies(role.PolicyARNs)
			o.ExternalID, o.SourceIdentity, o.TransitiveTagKeys = optional(role.ExternalID), optional(role.SourceIdentity), role.TransitiveTags
			for key, value := range role.Tags {
				o.Tags = append(o.Tags, ststypes.Tag{Key: &key, Value: &value})
			}
		}), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
	}
	return nil
}

// GetIdentityToken implements stscreds.IdentityTokenRetriever. The file is read anew each time, since it is rotated.
func (w *webIdentity) GetIdentityToken() ([]byte, error) {
	token, err := settings.TextOrFile(w.Token, w.TokenFile)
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

func (c *config) checkAccount(ctx context.Context, session aws.Config) error {
	if len(c.AllowedAccounts)+len(c.DeniedAccounts) == 0 {
		return nil
	}
	identity, err := c.sts(session).GetCallerIdentity(ctx, nil)
	if err != nil {
		return fmt.Errorf("cannot tell which AWS account this is: %w", err)
	}
	switch account := aws.ToString(identity.Account); {
	case slices.Contains(c.DeniedAccounts, account):
		return fmt.Errorf("the AWS account %s is in forbidden_account_ids", account)
	case len(c.AllowedAccounts) > 0 && !slices.Contains(c.AllowedAccounts, account):
		return fmt.Errorf("the AWS account %s is not in allowed_account_ids", account)
	}
	return nil
}
