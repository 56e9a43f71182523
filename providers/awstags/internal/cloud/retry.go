package cloud

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/smithy-go"
	"github.com/cenkalti/backoff/v7"
)

var (
	errNotFound = errors.New("the target was not found")
	errEnded    = errors.New("the target has been deleted")
	errStarting = errors.New("the instance is still starting, so its volumes are not known")
	errLagging  = errors.New("the change was accepted, but does not show yet")
)

// Gone reports whether an error means that the object does not exist.
func Gone(err error) bool { return notFound(err) || errors.Is(err, errEnded) }

// notFound knows EC2's codes (InvalidVolume.NotFound), ELBv2's (ListenerNotFound) and DynamoDB's.
func notFound(err error) bool {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return strings.HasSuffix(api.ErrorCode(), "NotFound") || api.ErrorCode() == "ResourceNotFoundException"
	}
	return errors.Is(err, errNotFound)
}

// busy knows how DynamoDB refuses a table that is being changed, and more calls than it allows at once.
// ELBv2's TooManyTags and EC2's TagLimitExceeded do not pass.
func busy(err error) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && (api.ErrorCode() == "ResourceInUseException" || api.ErrorCode() == "LimitExceededException")
}

// retry repeats an attempt for as long as it fails on something busy or not yet visible, and the context lasts.
func retry(ctx context.Context, attempt func() error) error {
	var awaited error
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 250*time.Millisecond, 10*time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := attempt()
		if ctx.Err() == nil && (notFound(err) || busy(err) || errors.Is(err, errStarting) || errors.Is(err, errLagging)) {
			awaited = err
			return struct{}{}, err
		}
		return struct{}{}, backoff.Permanent(err)
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))

	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		return fmt.Errorf("interrupted: %w", ctx.Err())
	case ctx.Err() != nil && awaited != nil:
		return fmt.Errorf("timed out: %w; check the target, account and region, or allow longer in a timeouts block", awaited)
	}
	return backoff.AsRetryError(err).LastErr
}
