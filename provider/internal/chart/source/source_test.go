package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSoundSourcesPass(t *testing.T) {
	for _, source := range []Source{
		{}, {Version: "v1.7.0"}, {Version: "3.8.0-rc.1+fork"}, {Path: "chart.tgz"},
		{Repository: "https://user:p%2Fw@charts.invalid/stable/?token=a"},
		{Repository: "http://localhost:8080"}, {Repository: "http://[::1]:8080"},
		{Repository: "oci://registry.invalid:5000"},
		{Repository: "oci://registry.invalid/fork", Version: "2.0.0"},
	} {
		assert.Empty(t, source.Validate(), "%+v", source)
	}
}

func TestFaultySourcesNameTheInputAndTheFix(t *testing.T) {
	for source, want := range map[Source]string{
		{Version: "latest"}:                                  `^chart.version: .*exact`,
		{Version: "^3.7.0"}:                                  `^chart.version: .*exact`,
		{Version: "3.7"}:                                     `^chart.version: .*exact`,
		{Version: "3.7.1\n"}:                                 `^chart.version: "3.7.1\\n"`,
		{Version: "1.6.2"}:                                   `^chart.version: .*too old; use 1.7.0`,
		{Version: "v2.13.0"}:                                 `^chart.version: .*controller's version.* 1.13.0`,
		{Version: "2.4.7"}:                                   `^chart.version: .*oldest supported is 2.7.0`,
		{Path: "chart", Version: "3.7.1"}:                    `^chart.path: cannot be combined`,
		{Path: "https://a:hunter2@charts.invalid/c.tgz"}:     `^chart.path: is a URL`,
		{Username: "me", Password: "hunter2"}:                `^chart.repository: is not set`,
		{Path: "chart", Username: "me", Password: "hunter2"}: `^chart.repository: is not set.*remove the login`,
		{Repository: "oci://x.invalid", Password: "hunter2"}: `^chart.username: is empty`,
		{Repository: "oci://x.invalid", Username: "hunter2"}: `^chart.password: is empty`,
		{Repository: "eks"}:                                  `^chart.repository: is not a URL`,
		{Repository: "s3://charts"}:                          `^chart.repository: s3:// is not supported`,
		{Repository: "https://"}:                             `^chart.repository: has no host`,
		{Repository: "http://a:hunter2@charts.invalid"}:      `^chart.repository: .*not encrypted`,
		{Repository: "https://a:hunter2%@charts.invalid"}:    `^chart.repository: .*percent-encode`,
		{Repository: "https://a:1/hunter2@x.invalid"}:        `^chart.repository: .*percent-encode`,
		{Repository: "https://x.invalid/c.tgz?hunter2"}:      `^chart.repository: .*archive`,
		{Repository: "oci://registry.invalid/c:3.7.1"}:       `^chart.repository: .*has a tag`,
		{Repository: "oci://registry.invalid/Charts"}:        `^chart.repository: .*lower-case`,
	} {
		problems := source.Validate()
		require.Len(t, problems, 1, "%+v", source)
		assert.Regexp(t, want, problems.Error())
		assert.NotContains(t, problems.Error(), "hunter2")
	}
	assert.Len(t, Source{Version: "x", Repository: "y"}.Validate(), 2)
}
