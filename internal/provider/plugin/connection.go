package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/provider"
)

type message = protoadapt.MessageV1

// connection carries calls to one instance of a provider.
type connection struct {
	provider addr.Provider
	protocol int
	channel  *grpc.ClientConn
	process  *process // nil where the provider is not Loam's to end
	log      hclog.Logger

	closing sync.Once
	closed  func()
}

func dialOptions() []grpc.DialOption {
	// Fixed windows spare the pings by which gRPC would measure a local socket after nearly every reply.
	const window = 16 << 20
	return []grpc.DialOption{
		grpc.WithStaticStreamWindowSize(window),
		grpc.WithStaticConnWindowSize(window),
		grpc.WithDisableRetry(),
		grpc.WithIdleTimeout(0),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32), grpc.MaxCallSendMsgSize(math.MaxInt32)),
	}
}

// path takes a method's name in protocol 6.
func (c *connection) path(method string) string {
	if c.protocol == 6 {
		return "/tfplugin6.Provider/" + method
	}
	switch method {
	case "GetProviderSchema":
		method = "GetSchema"
	case "ValidateProviderConfig":
		method = "PrepareProviderConfig"
	case "ValidateResourceConfig":
		method = "ValidateResourceTypeConfig"
	case "ValidateDataResourceConfig":
		method = "ValidateDataSourceConfig"
	case "ConfigureProvider":
		method = "Configure"
	case "StopProvider":
		method = "Stop"
	}
	return "/tfplugin5.Provider/" + method
}

// call outlasts ctx, since a cancelled call would lose the identifier of a real object. Stop is what hurries it.
func (c *connection) call(ctx context.Context, method string, request, response message) error {
	if err := c.begin(method); err != nil {
		return err
	}
	return c.explain(method, c.channel.Invoke(context.WithoutCancel(ctx), c.path(method), request, response))
}

// stream passes on the events of a call until they end, ctx ends, or each returns false.
func stream[Event any](ctx context.Context, c *connection, method string, request message, each func(*Event) bool) error {
	if err := c.begin(method); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, err := c.channel.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, c.path(method))
	if err != nil {
		return c.explain(method, err)
	}
	if err := events.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
		return c.explain(method, err)
	}
	for {
		event := new(Event)
		switch err := events.RecvMsg(event); {
		case errors.Is(err, io.EOF):
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return c.explain(method, err)
		case !each(event):
			return nil
		}
	}
}

func (c *connection) begin(method string) error {
	if c.log.IsTrace() {
		c.log.Trace("calling provider", "provider", c.provider, "method", method)
	}
	if c.process != nil && c.process.hasEnded() {
		return &callError{summary: provider.Ended, detail: c.obituary("before", method)}
	}
	return nil
}

// callError is a call that brought no reply.
type callError struct {
	summary, detail string
	code            codes.Code
	sent            bool // the provider may have acted on the request
}

func (e *callError) Error() string { return e.detail }

func (c *connection) explain(method string, err error) error {
	if err == nil {
		return nil
	}
	failure := status.Convert(err)
	e := &callError{summary: "Plugin error", code: failure.Code(), sent: true}
	switch {
	case e.code == codes.Unimplemented:
		e.summary, e.sent = "Unsupported plugin method", false
		e.detail = fmt.Sprintf("The provider %s lacks the call %s. A newer version of it may.", c.provider, method)
	case e.code != codes.Unknown && c.process != nil && c.process.endsWithin(2*time.Second):
		e.summary, e.detail = provider.Ended, c.obituary("during", method)
	default:
		e.detail = fmt.Sprintf("The call of %s to the provider %s failed: %s.", method, c.provider, failure.Message())
	}
	return e
}

func (c *connection) obituary(when, method string) string {
	text := fmt.Sprintf("The provider %s ended (%s) %s a call of %s.", c.provider, c.process.cmd.ProcessState, when, method)
	if last, panicked := c.process.stderr.report(); panicked {
		return text + " It crashed. Its maintainers should hear of this bug in the provider.\n\n" + last
	} else if last != "" {
		return text + " Its last words were:\n\n" + last
	}
	return text + " If nobody stopped it, check that the machine has enough memory, or run again with TF_LOG=debug."
}

// failed turns the error of a call, or of encoding or decoding its values, into a diagnostic.
func failed(err error) diag.List {
	if e, ok := errors.AsType[*callError](err); ok {
		return diag.FromError(e.summary, e)
	}
	return diag.FromError("Provider call failed", err)
}

// Close may be called more than once.
func (c *connection) Close() {
	c.closing.Do(func() {
		if c.process != nil {
			c.process.stop()
		}
		c.channel.Close()
		c.closed()
	})
}

func (c *connection) kill() {
	if c.process != nil {
		c.process.kill()
	}
	c.Close()
}
