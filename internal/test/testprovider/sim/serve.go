package sim

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"google.golang.org/grpc"
)

// Serve serves both providers in this process, on sockets in dir, until stop is called.
// It returns the value for TF_REATTACH_PROVIDERS.
func Serve(w *World, dir string) (reattach string, stop func(), err error) {
	sim := &tf6server.GRPCProviderPlugin{Name: Source, GRPCProvider: func() tfprotov6.ProviderServer { return New(w) }}
	old := &tf5server.GRPCProviderPlugin{Name: OldSource, GRPCProvider: func() tfprotov5.ProviderServer { return NewOld(w) }}
	ctx, stop := context.WithCancel(context.Background())
	var entries []string
	for _, p := range []struct {
		source   string
		protocol int
		register func(*grpc.Server) error
	}{
		{Source, 6, func(s *grpc.Server) error { return sim.GRPCServer(nil, s) }},
		{OldSource, 5, func(s *grpc.Server) error { return old.GRPCServer(nil, s) }},
	} {
		socket := filepath.Join(dir, filepath.Base(p.source))
		listener, err := net.Listen("unix", socket)
		if err != nil {
			stop()
			return "", nil, err
		}
		context.AfterFunc(ctx, func() { listener.Close() })
		go accept(ctx, listener, p.register)
		entries = append(entries, fmt.Sprintf(`%q: {"Protocol": "grpc", "ProtocolVersion": %d, "Pid": %d, "Test": true, `+
			`"Addr": {"Network": "unix", "String": %q}}`, p.source, p.protocol, os.Getpid(), socket))
	}
	return "{" + strings.Join(entries, ", ") + "}", stop, nil
}

// accept gives each connection a provider of its own, since a tool connects once for each provider configuration.
func accept(ctx context.Context, listener net.Listener, register func(*grpc.Server) error) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		server := grpc.NewServer(grpc.UnaryInterceptor(survive))
		context.AfterFunc(ctx, server.Stop)
		if register(server) == nil {
			go func() { _ = server.Serve(&single{Listener: listener, conn: conn}) }() // its connection outlives it
		}
	}
}

// survive turns a panic into an error, so that a call which breaks the protocol fails one program only.
func survive(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("panic: %v", problem)
		}
	}()
	return handle(ctx, request)
}

// single is a listener that has one connection to give.
type single struct {
	net.Listener
	conn net.Conn
	once sync.Once
}

func (s *single) Accept() (conn net.Conn, err error) {
	err = net.ErrClosed
	s.once.Do(func() { conn, err = s.conn, nil })
	return conn, err
}

func (s *single) Close() error { return nil }
