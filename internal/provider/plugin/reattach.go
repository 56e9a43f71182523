package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"loam/internal/addr"
	"loam/internal/host"
)

// server is a provider that somebody else runs. Loam never ends it.
type server struct {
	Protocol        string
	ProtocolVersion int
	Addr            struct{ Network, String string }
}

// parseReattach reads TF_REATTACH_PROVIDERS. A source without a host stands for both public hosts.
func parseReattach(text string) (map[addr.Provider]server, error) {
	if text == "" {
		return nil, nil
	}
	const invalid = "TF_REATTACH_PROVIDERS is invalid; unset it, or copy the value that the provider printed"
	var bySource map[string]server
	if err := json.Unmarshal([]byte(text), &bySource); err != nil {
		return nil, fmt.Errorf("%s: %w", invalid, err)
	}
	servers := map[addr.Provider]server{}
	for source, s := range bySource {
		if s.ProtocolVersion == 0 {
			s.ProtocolVersion = 5 // servers older than protocol 6 do not say
		}
		p, err := addr.ParseProvider(source)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %q: %w", invalid, source, err)
		case s.Protocol != "grpc" || s.ProtocolVersion != 5 && s.ProtocolVersion != 6:
			return nil, fmt.Errorf("%s: %q must speak grpc in version 5 or 6", invalid, source)
		case s.Addr.Network != "unix" && s.Addr.Network != "tcp":
			return nil, fmt.Errorf("%s: %q must listen on a unix or tcp address", invalid, source)
		case p.Namespace == "": // the form of Terraform 0.12, which test harnesses add beside the real one
		case p.Host == "":
			for _, p.Host = range []string{addr.TerraformHost, addr.OpenTofuHost} {
				if _, named := servers[p]; !named {
					servers[p] = s
				}
			}
		default:
			servers[p] = s
		}
	}
	return servers, nil
}

func (s server) attach(h host.Host) (*connection, error) {
	if s.Addr.Network == "unix" && !strings.HasPrefix(s.Addr.String, "@") { // an abstract socket has no file
		s.Addr.String = h.Path(s.Addr.String)
	}
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, s.Addr.Network, s.Addr.String)
	}
	probe, err := dial(context.Background(), "")
	if err != nil {
		return nil, fmt.Errorf("TF_REATTACH_PROVIDERS names a server that does not answer: %w", err)
	}
	probe.Close()
	options := append(dialOptions(), grpc.WithContextDialer(dial), grpc.WithTransportCredentials(insecure.NewCredentials()))
	channel, err := grpc.NewClient("passthrough:///provider", options...)
	return &connection{channel: channel, protocol: s.ProtocolVersion}, err
}
