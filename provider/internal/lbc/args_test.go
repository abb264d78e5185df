package lbc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestArgumentsAreReadAsTheControllerReadsThem(t *testing.T) {
	for line, want := range map[string]map[string]string{
		"--cluster-name=prod":                          {"cluster-name": "prod"},
		"--cluster-name prod":                          {"cluster-name": "prod"},
		"--cluster-name=a --cluster-name b":            {"cluster-name": "b"},
		"--default-tags=a=b,c=d":                       {"default-tags": "a=b,c=d"},
		"--aws-max-retries -1":                         {"aws-max-retries": "-1"},
		"--enable-waf false --enable-shield=false":     {"enable-waf": "true", "enable-shield": "false"},
		"--enable-leader-election --cluster-name prod": {"enable-leader-election": "true", "cluster-name": "prod"},
		"-v 2 --cluster-name=prod":                     {"cluster-name": "prod"},
		"--log-level=debug -- --cluster-name=prod":     {"log-level": "debug"},
		"--log-level=debug --cluster-name":             {"log-level": "debug"},
	} {
		assert.Equal(t, want, ParseArgs(strings.Fields(line)).Flags, line)
	}
}

func TestFeatureGatesAddUpOverSeveralFlags(t *testing.T) {
	args := ParseArgs([]string{"--feature-gates=A=true, B=T,C=maybe", "--feature-gates", "A=0"})
	assert.Equal(t, map[string]bool{"A": false, "B": true}, args.Gates)
}
