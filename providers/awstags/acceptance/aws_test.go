package acceptance

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// This file plays the controllers that make objects and tag them. It goes straight to moto, past the spy.

type service string

const (
	ec2      service = "ec2"
	elb      service = "elasticloadbalancing"
	dynamodb service = "dynamodb"

	accountHeader = "X-Moto-Account-Id"
)

var versionOf = map[service]string{ec2: "2016-11-15", elb: "2015-12-01"}

type tag struct{ Key, Value string }

type dynamoCall struct {
	ResourceArn string   `json:",omitempty"`
	NextToken   string   `json:",omitempty"`
	Tags        []tag    `json:",omitempty"`
	TagKeys     []string `json:",omitempty"`
}

// call sends a form, or JSON to DynamoDB.
func (w *world) call(to service, action, body string) []byte {
	w.Helper()
	header := http.Header{"Content-Type": {"application/x-amz-json-1.0"}, "X-Amz-Target": {"DynamoDB_20120810." + action}}
	if to != dynamodb {
		header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
		body = "Action=" + action + "&Version=" + versionOf[to] + "&" + body
	}
	header.Set("Authorization",
		"AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/"+string(to)+"/aws4_request, SignedHeaders=host, Signature=0")
	header.Set(accountHeader, w.account)
	request, err := http.NewRequestWithContext(w.Context(), http.MethodPost, w.moto, strings.NewReader(body))
	must(w.T, err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	must(w.T, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		w.Fatalf("%s: %v %s", action, err, answer)
	}
	return answer
}

func (w *world) callJSON(action string, call dynamoCall) []byte {
	w.Helper()
	body, err := json.Marshal(call)
	must(w.T, err)
	return w.call(dynamodb, action, string(body))
}

// field returns one field of a call's answer.
func (w *world) field(name string, to service, action, body string) string {
	w.Helper()
	answer := w.call(to, action, body)
	match := regexp.MustCompile(name + `(?:>|":\s*")([^<"]+)`).FindSubmatch(answer)
	if match == nil {
		w.Fatalf("no %s in %s", name, answer)
	}
	return string(match[1])
}

// theirs is on every object from the start: one tag of AWS's, and one of another owner's.
const theirs = "aws:made=auto other=kept"

func (w *world) made(id string) string { w.Helper(); w.tag(id, theirs); return id }

func (w *world) instance() (id, rootVolume string) {
	id = w.field("instanceId", ec2, "RunInstances", "ImageId=ami-12345678&MinCount=1&MaxCount=1")
	return w.made(id), w.made(w.field("volumeId", ec2, "DescribeInstances", "InstanceId.1="+id))
}

func (w *world) attachVolume(instance, device string) string {
	id := w.field("volumeId", ec2, "CreateVolume", "Size=1&AvailabilityZone=us-east-1a")
	w.call(ec2, "AttachVolume", "VolumeId="+id+"&InstanceId="+instance+"&Device="+device)
	return w.made(id)
}

func (w *world) balancer() string {
	subnet := w.field("subnetId", ec2, "DescribeSubnets", "")
	return w.made(w.field("LoadBalancerArn", elb, "CreateLoadBalancer", "Name=web&Subnets.member.1="+subnet))
}

func (w *world) targetGroup(name string) string {
	return w.made(w.field("TargetGroupArn", elb, "CreateTargetGroup", "TargetType=lambda&Name="+name))
}

func (w *world) listener(balancer, group string) string {
	return w.made(w.field("ListenerArn", elb, "CreateListener", "LoadBalancerArn="+balancer+
		"&Protocol=HTTP&Port=80&DefaultActions.member.1.Type=forward&DefaultActions.member.1.TargetGroupArn="+group))
}

func (w *world) table() string {
	return w.made(w.field("TableArn", dynamodb, "CreateTable", `{"TableName":"orders","BillingMode":"PAY_PER_REQUEST",
		"KeySchema":[{"AttributeName":"k","KeyType":"HASH"}],"AttributeDefinitions":[{"AttributeName":"k","AttributeType":"S"}]}`))
}

func serviceOf(id string) service {
	if parts := strings.Split(id, ":"); len(parts) > 2 {
		return service(parts[2])
	}
	return ec2
}

// tag sets each "key=value" and removes each "-key".
func (w *world) tag(id, changes string) {
	w.Helper()
	for change := range strings.FieldsSeq(changes) {
		key, value, set := strings.Cut(strings.TrimPrefix(change, "-"), "=")
		switch to := serviceOf(id); {
		case to == ec2 && set:
			w.call(to, "CreateTags", fmt.Sprintf("ResourceId.1=%s&Tag.1.Key=%s&Tag.1.Value=%s", id, key, value))
		case to == ec2:
			w.call(to, "DeleteTags", fmt.Sprintf("ResourceId.1=%s&Tag.1.Key=%s", id, key))
		case to == elb && set:
			w.call(to, "AddTags", fmt.Sprintf("ResourceArns.member.1=%s&Tags.member.1.Key=%s&Tags.member.1.Value=%s", id, key, value))
		case to == elb:
			w.call(to, "RemoveTags", fmt.Sprintf("ResourceArns.member.1=%s&TagKeys.member.1=%s", id, key))
		case set:
			w.callJSON("TagResource", dynamoCall{ResourceArn: id, Tags: []tag{{key, value}}})
		default:
			w.callJSON("UntagResource", dynamoCall{ResourceArn: id, TagKeys: []string{key}})
		}
	}
}

// carry checks that each object has just these tags.
func (w *world) carry(want string, ids ...string) {
	w.Helper()
	for _, id := range ids {
		// moto repeats a table's key when its value changes, and the last one counts.
		latest := map[string]string{}
		for _, tag := range w.tagsOf(id) {
			latest[tag.Key] = tag.Key + "=" + tag.Value
		}
		if got := slices.Sorted(maps.Values(latest)); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
			w.Errorf("%s has %v, want %s", id, got, want)
		}
	}
}

func (w *world) tagsOf(id string) (all []tag) {
	w.Helper()
	var answer struct {
		ELB []tag `xml:"DescribeTagsResult>TagDescriptions>member>Tags>member"`
		EC2 []struct {
			Key   string `xml:"key"`
			Value string `xml:"value"`
		} `xml:"tagSet>item"`
	}
	switch serviceOf(id) {
	case elb:
		must(w.T, xml.Unmarshal(w.call(elb, "DescribeTags", "ResourceArns.member.1="+url.QueryEscape(id)), &answer))
		return answer.ELB
	case ec2:
		must(w.T, xml.Unmarshal(w.call(ec2, "DescribeTags", "Filter.1.Name=resource-id&Filter.1.Value.1="+id), &answer))
		for _, item := range answer.EC2 {
			all = append(all, tag(item))
		}
		return all
	}
	for next := ""; ; {
		var page dynamoCall
		must(w.T, json.Unmarshal(w.callJSON("ListTagsOfResource", dynamoCall{ResourceArn: id, NextToken: next}), &page))
		if all, next = append(all, page.Tags...), page.NextToken; next == "" {
			return all
		}
	}
}
