package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"loam/internal/state/backend/network"
)

// The addresses at which AWS serves a container or an instance its credentials.
const (
	ecsAgent                   = "169.254.170.2"
	eksAgentIPv4, eksAgentIPv6 = "169.254.170.23", "fd00:ec2::23"
	instanceIPv4, instanceIPv6 = "http://169.254.169.254", "http://[fd00:ec2::254]"
)

func (s *session) ofContainer() (aws.CredentialsProvider, error) {
	address := s.env.ContainerURL
	if s.env.ContainerPath != "" {
		address = "http://" + ecsAgent + s.env.ContainerPath
	} else if err := checkContainerURL(address); err != nil {
		return nil, err
	}
	provider := endpointcreds.New(address, func(o *endpointcreds.Options) {
		o.AuthorizationToken = s.env.ContainerToken
		o.HTTPClient = awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
			transport.Proxy, transport.TLSClientConfig.RootCAs = s.host.Proxy(), network.Roots(s.host) // not the block's
		})
		if path := s.env.ContainerTokenFile; path != "" {
			o.AuthorizationTokenProvider = endpointcreds.TokenProviderFunc(func() (string, error) {
				token, err := os.ReadFile(s.host.Path(path))
				return string(token), s.host.AsGiven(path, err)
			})
		}
	})
	return aws.NewCredentialsCache(provider, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 5 * time.Minute }), nil
}

// checkContainerURL keeps the token from crossing a network in the clear.
func checkContainerURL(text string) error {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" {
		return errors.New("set AWS_CONTAINER_CREDENTIALS_RELATIVE_URI, or set AWS_CONTAINER_CREDENTIALS_FULL_URI to a URL")
	} else if address.Scheme != "http" {
		return nil
	}
	found, err := net.LookupIP(address.Hostname())
	if err != nil {
		return fmt.Errorf("AWS_CONTAINER_CREDENTIALS_FULL_URI: %w", err)
	} else if slices.ContainsFunc(found, isRemote) {
		return errors.New("AWS_CONTAINER_CREDENTIALS_FULL_URI must use HTTPS, unless it names this machine or the agent of ECS or EKS")
	}
	return nil
}

func isRemote(ip net.IP) bool {
	return !ip.IsLoopback() && !slices.Contains([]string{ecsAgent, eksAgentIPv4, eksAgentIPv6}, ip.String())
}

func (s *session) ofInstance() aws.CredentialsProvider {
	return ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = s.metadataClient() })
}

// metadataClient leaves neither the state nor the endpoint unset: the SDK would take them from the process.
func (s *session) metadataClient() *imds.Client {
	o := imds.Options{HTTPClient: s.sdk.HTTPClient, Logger: s.sdk.Logger, ClientEnableState: imds.ClientEnabled}
	if *cmp.Or(s.SkipMetadata, new(strings.EqualFold(s.env.NoMetadata, "true"))) {
		o.ClientEnableState = imds.ClientDisabled
	}
	standard := instanceIPv4
	if cmp.Or(s.chosen.metadataMode, s.profile.EC2IMDSEndpointMode) == imds.EndpointModeStateIPv6 {
		standard = instanceIPv6
	}
	o.Endpoint = cmp.Or(s.MetadataEndpoint, s.profile.EC2IMDSEndpoint, standard)
	o.EnableFallback = aws.BoolTernary(!aws.ToBool(cmp.Or(s.env.NoMetadataV1, s.profile.EC2IMDSv1Disabled)))
	return imds.New(o)
}
