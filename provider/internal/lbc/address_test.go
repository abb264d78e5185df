package lbc

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseAddress(t *testing.T) {
	for host, want := range map[string]Address{
		"internal-k8s-a-b-0123456789-42.us-west-2.elb.amazonaws.com": {"k8s-a-b-0123456789", "us-west-2", "Z1H1FL5HABSF5", true},
		"nlb-0f1e2d3c4b5a6978.elb.us-west-2.amazonaws.com":           {"nlb", "us-west-2", "Z18D5FSROUN65G", false},
		"shop-42.us-gov-west-1.elb.amazonaws.com":                    {"shop", "us-gov-west-1", "Z33AYJ8TM3BH4J", false},
		"my-nlb-0f1e2d3c4b5a6978.elb.cn-north-1.amazonaws.com.cn":    {"my-nlb", "cn-north-1", "Z3QFB96KMJ7ED6", false},
		"shop-42.xx-new-1.elb.amazonaws.com":                         {"shop", "xx-new-1", "", false},
		"shop-42.us-west-2.elb.localhost.example.com":                {"shop", "us-west-2", "", false},
		"internal-shop.example.com":                                  {},
		"":                                                           {},
	} {
		assert.Equal(t, want, ParseAddress(host), host)
	}
}
