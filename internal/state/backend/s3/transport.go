package s3

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net/http"
	"strings"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"loam/internal/state/backend/network"
	"loam/internal/state/backend/settings"
)

func (s *session) httpClient() (*awshttp.BuildableClient, error) {
	roots, err := s.roots()
	if err != nil {
		return nil, err
	}
	proxies := s.host
	for variable, inBlock := range map[string]*string{"HTTP_PROXY": s.HTTPProxy, "HTTPS_PROXY": s.HTTPSProxy, "NO_PROXY": s.NoProxy} {
		if inBlock != nil { // even an empty one wins
			proxies = proxies.With(variable, *inBlock).With(strings.ToLower(variable), *inBlock)
		}
	}
	return awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		transport.Proxy, transport.ResponseHeaderTimeout = proxies.Proxy(), time.Minute
		transport.TLSClientConfig.RootCAs, transport.TLSClientConfig.InsecureSkipVerify = roots, s.Insecure
	}), nil
}

// roots holds only the bundle's authorities, where there is a bundle.
func (s *session) roots() (*x509.CertPool, error) {
	const names = "custom_ca_bundle (or AWS_CA_BUNDLE, or the profile's ca_bundle)"
	path := cmp.Or(s.expand(cmp.Or(s.CABundle, s.env.CABundle)), s.profile.CustomCABundle)
	if path == "" {
		return network.Roots(s.host), nil
	}
	bundle, err := settings.ReadFile(s.host, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", names, err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bundle) {
		return nil, fmt.Errorf("%s: %s holds no certificate in PEM form", names, path)
	}
	return roots, nil
}
