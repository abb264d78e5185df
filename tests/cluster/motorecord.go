package cluster

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// Account is the AWS account that moto plays.
const Account = "123456789012"

// Access is one question that AWS would put to IAM for a call.
type Access struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
	// Context has the condition keys: the tags of the request, and those of the resource at that time.
	Context map[string]string `json:"context"`
}

// Recorder is a way to moto that notes what each call needs from IAM. moto itself allows everything.
type Recorder struct {
	// URL is the endpoint of every service.
	URL string

	moto *Moto
	mu   sync.Mutex
	seen []Access
}

// Record starts a recorder, which ends with moto.
func (m *Moto) Record() (r *Recorder, err error) {
	r = &Recorder{moto: m}
	r.URL, err = serveLoopback(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if err := r.note(req); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		m.handler.ServeHTTP(w, req)
	}), &m.cleanups)
	return r, err
}

// Take returns what has been noted since it was last called.
func (r *Recorder) Take() (seen []Access) {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen, r.seen = r.seen, nil
	return seen
}

func (r *Recorder) note(req *http.Request) error {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return err
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	// The credential's scope is KEY/DATE/REGION/SERVICE/aws4_request.
	scope := strings.Split(req.Header.Get("Authorization"), "/")
	if len(scope) < 5 {
		return fmt.Errorf("%s is not signed", req.URL)
	}

	var accesses []Access
	if _, action, isJSON := strings.Cut(req.Header.Get("X-Amz-Target"), "."); isJSON {
		accesses = []Access{{scope[3] + ":" + action, "*", map[string]string{}}}
	} else {
		params, err := url.ParseQuery(string(body))
		if err != nil {
			return err
		}
		accesses = r.moto.accesses(req.Context(), scope[3], params)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen = append(r.seen, accesses...)
	return nil
}

// accesses follows AWS's service authorization reference for EC2 and load balancing.
func (m *Moto) accesses(ctx context.Context, service string, params url.Values) (all []Access) {
	action := params.Get("Action")
	if strings.HasPrefix(action, "Describe") {
		return []Access{{service + ":" + action, "*", map[string]string{}}}
	}
	requested := map[string]string{}
	for name := range params {
		if tag, ok := strings.CutSuffix(name, ".Key"); ok && strings.HasPrefix(name, "Tag") {
			requested["aws:RequestTag/"+params.Get(name)] = params.Get(tag + ".Value")
		}
	}

	existing, created := resourcesOf(params)
	for _, arn := range existing {
		access := Access{service + ":" + action, arn, maps.Clone(requested)}
		// A resource that is gone has none, as AWS would see it.
		tags, _ := m.tags(ctx, arn)
		for key, value := range tags {
			access.Context["aws:ResourceTag/"+key] = value
		}
		all = append(all, access)
	}
	if len(existing) == 0 {
		all = append(all, Access{service + ":" + action, created, requested})
	}
	// Tags on a create need the right to tag as well.
	if created != "" && len(requested) > 0 {
		tagging := Access{map[string]string{ec2.name: "ec2:CreateTags", elbv2.name: elbv2.name + ":AddTags"}[service], created, maps.Clone(requested)}
		tagging.Context[service+":CreateAction"] = action
		all = append(all, tagging)
	}
	return all
}

// resourcesOf returns the resources that a call acts on, and an ARN like that of the one it makes.
func resourcesOf(params url.Values) (existing []string, created string) {
	const (
		inEC2 = "arn:aws:ec2:" + Region + ":" + Account + ":"
		inELB = "arn:aws:elasticloadbalancing:" + Region + ":" + Account + ":"
	)
	for name := range params {
		switch value := params.Get(name); {
		case name == "GroupId" || strings.HasPrefix(name, "ResourceId."):
			existing = append(existing, inEC2+"security-group/"+value)
		case name == "LoadBalancerArn" || name == "TargetGroupArn" || name == "ListenerArn" ||
			strings.HasSuffix(name, "RuleArn") || strings.HasPrefix(name, "ResourceArns."):
			existing = append(existing, value)
		}
	}
	return existing, map[string]string{
		"CreateSecurityGroup": inEC2 + "security-group/sg-new",
		"CreateLoadBalancer":  inELB + "loadbalancer/" + map[string]string{"application": "app", "network": "net"}[params.Get("Type")] + "/" + params.Get("Name") + "/new",
		"CreateTargetGroup":   inELB + "targetgroup/" + params.Get("Name") + "/new",
		"CreateListener":      strings.Replace(params.Get("LoadBalancerArn"), ":loadbalancer/", ":listener/", 1) + "/new",
		"CreateRule":          strings.Replace(params.Get("ListenerArn"), ":listener/", ":listener-rule/", 1) + "/new",
	}[params.Get("Action")]
}

func (m *Moto) tags(ctx context.Context, arn string) (tags map[string]string, err error) {
	var reply struct {
		EC2 []struct {
			Key   string `xml:"key"`
			Value string `xml:"value"`
		} `xml:"securityGroupInfo>item>tagSet>item"`
		ELB []struct{ Key, Value string } `xml:"DescribeTagsResult>TagDescriptions>member>Tags>member"`
	}
	if _, group, ok := strings.Cut(arn, ":security-group/"); ok {
		err = m.call(ctx, ec2, "DescribeSecurityGroups", url.Values{"GroupId.1": {group}}, &reply)
	} else {
		err = m.call(ctx, elbv2, "DescribeTags", url.Values{"ResourceArns.member.1": {arn}}, &reply)
	}
	tags = map[string]string{}
	for _, tag := range reply.EC2 {
		tags[tag.Key] = tag.Value
	}
	for _, tag := range reply.ELB {
		tags[tag.Key] = tag.Value
	}
	return tags, err
}
