package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// CreateTargetGroup makes a target group for IP addresses, as another tool would, and returns its ARN.
func (m *Moto) CreateTargetGroup(ctx context.Context, name, tag string) (string, error) {
	var reply struct {
		ARN string `xml:"CreateTargetGroupResult>TargetGroups>member>TargetGroupArn"`
	}
	err := m.call(ctx, elbv2, "CreateTargetGroup", url.Values{
		"Name": {name}, "VpcId": {m.VPCID}, "TargetType": {"ip"}, "Protocol": {"TCP"}, "Port": {"80"},
		"Tags.member.1.Key": {tag}, "Tags.member.1.Value": {"shared"},
	}, &reply)
	return reply.ARN, err
}

// CreateNodeInterface makes a network interface whose security group is tagged as EKS tags the
// nodes', and returns its ID.
func (m *Moto) CreateNodeInterface(ctx context.Context) (string, error) {
	var reply struct {
		Group     string `xml:"groupId"`
		Interface string `xml:"networkInterface>networkInterfaceId"`
	}
	err := m.call(ctx, ec2, "CreateSecurityGroup", url.Values{
		"VpcId": {m.VPCID}, "GroupName": {"nodes"}, "GroupDescription": {"nodes"},
		"TagSpecification.1.ResourceType": {"security-group"},
		"TagSpecification.1.Tag.1.Key":    {"kubernetes.io/cluster/" + Name},
		"TagSpecification.1.Tag.1.Value":  {"owned"},
	}, &reply)
	if err == nil {
		err = m.call(ctx, ec2, "CreateNetworkInterface", url.Values{"SubnetId": {m.subnets[0]}, "SecurityGroupId.1": {reply.Group}}, &reply)
	}
	return reply.Interface, err
}

// CreateNodeInstance starts an instance with security groups that are each tagged for the cluster, and returns its ID.
func (m *Moto) CreateNodeInstance(ctx context.Context, groups int) (string, error) {
	var reply struct {
		Group    string `xml:"groupId"`
		Instance string `xml:"instancesSet>item>instanceId"`
	}
	instance := url.Values{"ImageId": {"ami-12345678"}, "MinCount": {"1"}, "MaxCount": {"1"}, "SubnetId": {m.subnets[0]}}
	for i := range groups {
		err := m.call(ctx, ec2, "CreateSecurityGroup", url.Values{
			"VpcId": {m.VPCID}, "GroupName": {fmt.Sprint("node-", i)}, "GroupDescription": {"nodes"},
			"TagSpecification.1.ResourceType": {"security-group"},
			"TagSpecification.1.Tag.1.Key":    {"kubernetes.io/cluster/" + Name},
			"TagSpecification.1.Tag.1.Value":  {"owned"},
		}, &reply)
		if err != nil {
			return "", err
		}
		instance.Set(fmt.Sprint("SecurityGroupId.", i+1), reply.Group)
	}
	err := m.call(ctx, ec2, "RunInstances", instance, &reply)
	return reply.Instance, err
}

// Subnets returns the IDs of the VPC's subnets.
func (m *Moto) Subnets() []string { return m.subnets }

// GiveSubnetsTo tags the subnets as those of a cluster.
func (m *Moto) GiveSubnetsTo(ctx context.Context, cluster string) error {
	params := url.Values{"Tag.1.Key": {"kubernetes.io/cluster/" + cluster}, "Tag.1.Value": {"owned"}}
	for i, id := range m.subnets {
		params.Set(fmt.Sprint("ResourceId.", i+1), id)
	}
	return m.call(ctx, ec2, "CreateTags", params, &struct{}{})
}

// ActionOf returns the action of a call to EC2 or to Elastic Load Balancing, and leaves its body to be read again.
func ActionOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	params, _ := url.ParseQuery(string(body))
	return params.Get("Action")
}

// CreateCluster makes EKS know the local cluster.
func (m *Moto) CreateCluster(ctx context.Context) error {
	body, err := json.Marshal(map[string]any{
		"name": Name, "roleArn": "arn:aws:iam::" + Account + ":role/eks",
		"resourcesVpcConfig": map[string]any{"subnetIds": m.subnets, "vpcId": m.VPCID},
	})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL+"/clusters", strings.NewReader(string(body)))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	_, err = send(http.DefaultClient, signed(req, "eks"))
	return err
}

// CallIAM changes IAM, as someone other than the stack would. The parameters are pairs of a name and a value.
func (m *Moto) CallIAM(ctx context.Context, action string, pairs ...string) error {
	params := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		params.Set(pair[0], pair[1])
	}
	return m.call(ctx, iam, action, params, &struct{}{})
}

// IAM lists the ARNs of the account's roles and its own policies.
func (m *Moto) IAM(ctx context.Context) ([]string, error) {
	var reply struct {
		Roles    []string `xml:"ListRolesResult>Roles>member>Arn"`
		Policies []string `xml:"ListPoliciesResult>Policies>member>Arn"`
	}
	for action, params := range map[string]url.Values{"ListRoles": {}, "ListPolicies": {"Scope": {"Local"}}} {
		if err := m.call(ctx, iam, action, params, &reply); err != nil {
			return nil, err
		}
	}
	return append(reply.Roles, reply.Policies...), nil
}

// Permissions returns the documents of the policies that are attached to a role.
func (m *Moto) Permissions(ctx context.Context, role string) (documents []string, err error) {
	var attached struct {
		ARNs []string `xml:"ListAttachedRolePoliciesResult>AttachedPolicies>member>PolicyArn"`
	}
	if err := m.call(ctx, iam, "ListAttachedRolePolicies", url.Values{"RoleName": {role}}, &attached); err != nil {
		return nil, err
	}
	for _, arn := range attached.ARNs {
		var reply struct {
			Version  string `xml:"GetPolicyResult>Policy>DefaultVersionId"`
			Document string `xml:"GetPolicyVersionResult>PolicyVersion>Document"`
		}
		if err := m.call(ctx, iam, "GetPolicy", url.Values{"PolicyArn": {arn}}, &reply); err != nil {
			return nil, err
		}
		if err := m.call(ctx, iam, "GetPolicyVersion", url.Values{"PolicyArn": {arn}, "VersionId": {reply.Version}}, &reply); err != nil {
			return nil, err
		}
		document, err := url.PathUnescape(reply.Document)
		if err != nil {
			return nil, fmt.Errorf("the document of %s: %w", arn, err)
		}
		documents = append(documents, document)
	}
	return documents, nil
}
