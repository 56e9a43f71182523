package provision

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"
)

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// dialer reaches an address directly, or through the proxy if there is one.
func dialer(through *url.URL) dialFunc {
	direct := new(net.Dialer)
	if through == nil {
		return direct.DialContext
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if through.Scheme == "socks5" {
			socks, err := proxy.FromURL(through, direct)
			if err != nil {
				return nil, err
			}
			return socks.(proxy.ContextDialer).DialContext(ctx, network, address)
		}
		conn, err := direct.DialContext(ctx, network, through.Host)
		if err != nil {
			return nil, err
		}
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		tunnelled, err := tunnel(conn, through, address)
		if err != nil {
			conn.Close()
		}
		return tunnelled, err
	}
}

func tunnel(conn net.Conn, through *url.URL, address string) (net.Conn, error) {
	if through.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: through.Hostname()})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if strings.ContainsAny(address, " \r\n") {
		return nil, harmless("The connection's host is not a host name.")
	}
	if password, ok := through.User.Password(); ok {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(through.User.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the proxy answered %s", response.Status)
	}
	return buffered{conn, reader}, nil
}

// buffered keeps the server's greeting, which may have come with the proxy's answer.
type buffered struct {
	net.Conn
	reader *bufio.Reader
}

func (b buffered) Read(data []byte) (int, error) { return b.reader.Read(data) }
