package s3

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"loam/internal/state/backend/objects"
	"loam/internal/state/backend/retry"
)

// table holds items whose attributes are all strings, under the key LockID.
type table struct {
	client *dynamodb.Client
	name   *string
	ahead  atomic.Pointer[time.Duration] // of the service's clock; nil until it has been read
}

type item map[string]string

func (i item) encode() map[string]types.AttributeValue {
	if i == nil {
		return nil
	}
	encoded := map[string]types.AttributeValue{}
	for name, text := range i {
		encoded[name] = &types.AttributeValueMemberS{Value: text}
	}
	return encoded
}

// expecting turns the condition that an attribute has a value into an expression.
func expecting(attribute string, condition objects.Version) (*string, map[string]types.AttributeValue) {
	switch condition {
	case objects.Any:
		return nil, nil
	case objects.Absent:
		return new("attribute_not_exists(LockID)"), nil
	}
	return new(attribute + " = :expected"), item{":expected": string(condition)}.encode()
}

// get returns an empty item where there is none.
func (t *table) get(ctx context.Context, id string) (item, error) {
	in := &dynamodb.GetItemInput{TableName: t.name, Key: item{"LockID": id}.encode(), ConsistentRead: new(true)}
	out, err := t.client.GetItem(ctx, in)
	if err != nil {
		return nil, t.explain(err)
	}
	var ahead time.Duration
	if now, ok := awsmiddleware.GetServerTime(out.ResultMetadata); ok {
		ahead = time.Until(now)
	}
	t.ahead.Store(&ahead)
	found := item{}
	for name, attribute := range out.Item {
		if text, ok := attribute.(*types.AttributeValueMemberS); ok {
			found[name] = text.Value
		}
	}
	return found, nil
}

func (t *table) put(ctx context.Context, i item, attribute string, condition objects.Version) error {
	in := &dynamodb.PutItemInput{TableName: t.name, Item: i.encode()}
	in.ConditionExpression, in.ExpressionAttributeValues = expecting(attribute, condition)
	_, err := t.client.PutItem(ctx, in)
	return t.explain(err)
}

func (t *table) delete(ctx context.Context, id string, condition objects.Version) error {
	in := &dynamodb.DeleteItemInput{TableName: t.name, Key: item{"LockID": id}.encode()}
	in.ConditionExpression, in.ExpressionAttributeValues = expecting("Info", condition)
	_, err := t.client.DeleteItem(ctx, in)
	return t.explain(err)
}

func (t *table) explain(err error) error {
	if _, failed := errors.AsType[*types.ConditionalCheckFailedException](err); failed {
		return objects.ErrConflict
	} else if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		return fmt.Errorf("the DynamoDB table %q does not exist. Create it with the string key LockID, or correct dynamodb_table", *t.name)
	} else if err != nil {
		return fmt.Errorf("cannot use the DynamoDB table %q: %w", *t.name, err)
	}
	return nil
}

// lockItem is a lock in the table. Its content is its version. DynamoDB keeps no time, so the item does.
type lockItem struct {
	*table
	id string
}

func (l lockItem) now() time.Time { return time.Now().Add(*l.ahead.Load()).UTC() }

func (l lockItem) Get(ctx context.Context) (objects.Content, error) {
	found, err := l.get(ctx, l.id)
	if err != nil {
		return objects.Content{}, err
	} else if len(found) == 0 {
		return objects.Content{}, objects.ErrMissing
	}
	content := objects.Content{Data: []byte(found["Info"]), Version: objects.Version(found["Info"])}
	if written, err := time.Parse(time.RFC3339, found["LoamWritten"]); err == nil {
		content.Age = l.now().Sub(written).Truncate(time.Second)
	}
	return content, nil
}

func (l lockItem) Put(ctx context.Context, data []byte, condition objects.Version) (objects.Version, error) {
	if l.ahead.Load() == nil {
		if _, err := l.get(ctx, l.id); err != nil {
			return "", err
		}
	}
	lock := item{"LockID": l.id, "Info": string(data), "LoamWritten": l.now().Format(time.RFC3339)}
	return objects.Version(data), l.put(ctx, lock, "Info", condition)
}

func (l lockItem) Delete(ctx context.Context, condition objects.Version) error {
	return l.delete(ctx, l.id, condition)
}

// digested is a state whose MD5 stands in the table, where the reference tools check it at each read.
// As with them, a digest that cannot be read or written never keeps anyone from the state.
type digested struct {
	objects.Object
	*table
	id string
}

func (d digested) Get(ctx context.Context) (objects.Content, error) {
	content, err := d.Object.Get(ctx)
	if err != nil && !errors.Is(err, objects.ErrMissing) {
		return content, err
	}
	recorded, _ := d.get(ctx, d.id)
	want, hexErr := hex.DecodeString(recorded["Digest"])
	if got := md5.Sum(content.Data); hexErr == nil && len(want) == md5.Size && [md5.Size]byte(want) != got {
		return content, retry.Passing(fmt.Errorf("the stored state and its recorded digest disagree: "+
			"its MD5 is %x, and the DynamoDB table %q says %x. "+
			"If the state was restored or removed on purpose, delete the item %q from the table", got, *d.name, want, d.id))
	}
	return content, err
}

// Put first withdraws the digest, so that a crash never leaves a wrong one. It sets the new one
// only if no later write has begun.
func (d digested) Put(ctx context.Context, data []byte, condition objects.Version) (objects.Version, error) {
	digest := fmt.Sprintf("%x", md5.Sum(data))
	withdrawn := objects.Version(digest)
	if d.put(ctx, item{"LockID": d.id, "LoamWriting": digest}, "", objects.Any) != nil {
		withdrawn = objects.Any
	}
	version, err := d.Object.Put(ctx, data, condition)
	if err == nil {
		_ = d.put(ctx, item{"LockID": d.id, "Digest": digest}, "LoamWriting", withdrawn)
	}
	return version, err
}

func (d digested) Delete(ctx context.Context, condition objects.Version) error {
	_ = d.delete(ctx, d.id, objects.Any)
	return d.Object.Delete(ctx, condition)
}
