package cluster

import (
	"context"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Moto is a stand-in for AWS on loopback. It accepts any credentials.
type Moto struct {
	// URL is the endpoint of every service; pass it as Options.AWSEndpoint.
	URL string
	// VPCID is a VPC in Region, with a subnet in each of two zones that the controller can use.
	VPCID string

	subnets      []string
	handler      http.Handler
	associations associations
	cleanups     cleanups
}

// StartMoto runs moto, with its log in dir, until Stop or until this process dies.
func StartMoto(ctx context.Context, dir string) (*Moto, error) {
	m := &Moto{}
	if err := m.start(ctx, dir); err != nil {
		m.Stop()
		return nil, fmt.Errorf("starting moto: %w", err)
	}
	return m, nil
}

func (m *Moto) start(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	ports, err := reservePorts(1, &m.cleanups)
	if err != nil {
		return err
	}
	// Loading the default machine images takes seconds, and nothing here launches an instance.
	env := []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false"}
	p, err := startProcess("moto_server", []string{"--host=127.0.0.1", "--port=" + strconv.Itoa(ports[0])}, env, filepath.Join(dir, "moto.log"))
	if err != nil {
		return err
	}
	m.cleanups.add(p.kill)
	if err := p.await(ctx, p.logged("Running on")); err != nil {
		return err
	}

	m.handler = m.shim(loopback(ports[0]))
	if m.URL, err = serveLoopback(m.handler, &m.cleanups); err != nil {
		return err
	}
	return m.createNetwork(ctx)
}

// Stop ends moto, which forgets everything. It may be called more than once.
func (m *Moto) Stop() { m.cleanups.run() }

func (m *Moto) createNetwork(ctx context.Context) error {
	var vpc struct {
		ID string `xml:"vpc>vpcId"`
	}
	if err := m.call(ctx, ec2, "CreateVpc", url.Values{"CidrBlock": {"10.0.0.0/16"}}, &vpc); err != nil {
		return err
	}
	m.VPCID = vpc.ID

	for i, zone := range []string{"a", "b"} {
		var subnet struct {
			ID string `xml:"subnet>subnetId"`
		}
		err := m.call(ctx, ec2, "CreateSubnet", url.Values{
			"VpcId":                           {m.VPCID},
			"CidrBlock":                       {fmt.Sprintf("10.0.%d.0/24", i)},
			"AvailabilityZone":                {Region + zone},
			"TagSpecification.1.ResourceType": {"subnet"},
			"TagSpecification.1.Tag.1.Key":    {"kubernetes.io/role/elb"},
			"TagSpecification.1.Tag.1.Value":  {"1"},
			"TagSpecification.1.Tag.2.Key":    {"kubernetes.io/role/internal-elb"},
			"TagSpecification.1.Tag.2.Value":  {"1"},
		}, &subnet)
		if err != nil {
			return err
		}
		m.subnets = append(m.subnets, subnet.ID)
	}
	return nil
}

// LoadBalancers returns the names of the load balancers that exist.
func (m *Moto) LoadBalancers() ([]string, error) {
	var reply struct {
		Names []string `xml:"DescribeLoadBalancersResult>LoadBalancers>member>LoadBalancerName"`
	}
	err := m.call(context.Background(), elbv2, "DescribeLoadBalancers", url.Values{}, &reply)
	return reply.Names, err
}

// SecurityGroups returns the names of the security groups that exist.
func (m *Moto) SecurityGroups(ctx context.Context) ([]string, error) {
	var reply struct {
		Names []string `xml:"securityGroupInfo>item>groupName"`
	}
	err := m.call(ctx, ec2, "DescribeSecurityGroups", url.Values{}, &reply)
	return reply.Names, err
}

type awsService struct{ name, version string }

var (
	ec2   = awsService{"ec2", "2016-11-15"}
	elbv2 = awsService{"elasticloadbalancing", "2015-12-01"}
	iam   = awsService{"iam", "2010-05-08"}
)

// call speaks AWS's query protocol by hand, since the SDK's EC2 client takes minutes to compile.
func (m *Moto) call(ctx context.Context, service awsService, action string, params url.Values, reply any) error {
	params.Set("Action", action)
	params.Set("Version", service.version)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL, strings.NewReader(params.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")

	body, err := send(http.DefaultClient, signed(req, service.name))
	if err != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	return xml.Unmarshal(body, reply)
}

// signed adds a credential's scope, from which moto reads the service and the region. It checks nothing.
func signed(req *http.Request, service string) *http.Request {
	req.Header.Set("Authorization", fmt.Sprintf(
		"%s Credential=local-cluster/20260101/%s/%s/aws4_request, SignedHeaders=host, Signature=0", signingAlgorithm, Region, service))
	return req
}
