package cloud

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go"

	"loam/providers/awstags/internal/tags"
)

func TestParseTarget(t *testing.T) {
	const elb, db = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:", "arn:aws-cn:dynamodb:cn-north-1:123456789012:"
	for _, want := range []Target{
		{"i-0123456789abcdef0", Instance, ""},
		{"vol-01234567", volume, ""},
		{"tgw-attach-0123456789abcdef0", "", ""},
		{elb + "loadbalancer/app/web/50dc6c49", loadBalancer, "eu-west-1"},
		{elb + "listener/net/web/50dc6c49/f2f7dc8e", listener, "eu-west-1"},
		{elb + "targetgroup/web/73e2d6bc", targetGroup, "eu-west-1"},
		{db + "table/my.orders-1", table, "cn-north-1"},
	} {
		if got, err := ParseTarget(want.ID); got != want || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	for _, text := range []string{
		"", "orders", "i-*", " i-01234567", elb + "loadbalancer/classic", elb + "listener-rule/app/web/1/2/3",
		db + "table/orders/index/a", "arn:aws:dynamodb:::table/orders", "arn:aws:ec2:eu-west-1:123456789012:instance/i-01234567",
	} {
		if got, err := ParseTarget(text); err == nil {
			t.Errorf("%q was read as %+v", text, got)
		}
	}
}

func TestRetryWaitsOutItsPatienceOnlyForWhatPasses(t *testing.T) {
	for _, c := range []struct {
		kind Kind
		code string
		want time.Duration
	}{
		{Instance, "InvalidInstanceID.NotFound", 5 * time.Minute},
		{"", "NatGatewayNotFound", 5 * time.Minute},
		{table, "ResourceNotFoundException", 2 * time.Minute},
		{listener, "ListenerNotFound", 2 * time.Minute},
		{table, "ResourceInUseException", 2 * time.Minute},
		{table, "LimitExceededException", 2 * time.Minute},
		{Instance, "TagLimitExceeded", 0},
		{Instance, "InvalidInstanceID.Malformed", 0},
		{table, "AccessDeniedException", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.kind.Patience())
			defer cancel()
			start, attempts := time.Now(), 0
			err := retry(ctx, func() error { attempts++; return &smithy.GenericAPIError{Code: c.code} })
			if time.Since(start) != c.want || attempts > 60 || err == nil || !strings.Contains(err.Error(), c.code) {
				t.Errorf("%s: %d attempts in %s ended in %v", c.code, attempts, time.Since(start), err)
			}
		})
	}
}

func TestRetryStopsInTheMiddleOfAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		start := time.Now()
		time.AfterFunc(time.Minute, cancel)
		if err := retry(ctx, func() error { return errNotFound }); !errors.Is(err, context.Canceled) || time.Since(start) != time.Minute {
			t.Errorf("ended after %s in %v", time.Since(start), err)
		}
	})
}

// slowTable shows a change three seconds late, and refuses another meanwhile.
type slowTable struct {
	shown, next tags.Map
	ready       time.Time
}

func (s *slowTable) describe(_ context.Context, _ Kind, id string) ([]Object, error) {
	if time.Now().After(s.ready) {
		s.shown = maps.Clone(s.next)
	}
	return []Object{{ID: id, Tags: s.shown}}, nil
}

func (s *slowTable) begin() error {
	if time.Now().Before(s.ready) {
		return errors.New("the tags are being updated")
	}
	s.ready = time.Now().Add(3 * time.Second)
	return nil
}

func (s *slowTable) set(_ context.Context, _ []string, set tags.Map) error {
	maps.Copy(s.next, set)
	return s.begin()
}

func (s *slowTable) remove(_ context.Context, _, keys []string) error {
	maps.DeleteFunc(s.next, func(key, _ string) bool { return slices.Contains(keys, key) })
	return s.begin()
}

func TestEachChangeToATableIsAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, want := &slowTable{shown: tags.Map{"old": "1"}, next: tags.Map{"old": "1"}}, tags.Map{"new": "2"}
		w := writer{service: s, target: Target{ID: "t", Kind: table}, claims: Claims{Target: tags.Claim{Want: want, Exclusive: true}}}
		if err := w.write(t.Context(), Snapshot{Target: Object{ID: "t", Tags: s.shown}}); err != nil || !maps.Equal(s.shown, want) {
			t.Errorf("the table shows %v after %v", s.shown, err)
		}
	})
}
