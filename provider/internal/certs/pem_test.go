package certs

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func replacing(old, with string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, old, with) }
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var pemSpellings = map[string]func(string) string{
	"clean":          func(text string) string { return text },
	"CRLF":           replacing("\n", "\r\n"),
	"BOM":            func(text string) string { return "\ufeff" + text },
	"text around":    replacing("-----BEGIN", "Bag Attributes\n  friendlyName: a\n-----BEGIN"),
	"indented":       replacing("\n", "\n\t  "),
	"on one line":    replacing("\n", " "),
	"no line breaks": replacing("\n", ""),
	"no final newline": func(text string) string {
		return strings.TrimSpace(strings.ReplaceAll(text, "\n-----BEGIN", "-----BEGIN"))
	},
	"BOM in each file":    replacing("-----BEGIN", "\ufeff-----BEGIN"),
	"base64":              inBase64,
	"base64 with wrap":    func(text string) string { return inBase64(text)[:76] + "\n" + inBase64(text)[76:] + "\n" },
	"base64 from Windows": func(text string) string { return "\ufeff" + inBase64("\ufeff"+text) + "\r\n" },
}

func inUTF16(t *testing.T, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func providedChain(t testing.TB) provided {
	t.Helper()
	root := selfSigned(t, asCA("root"))
	middle := root.issue(t, nil, asCA("middle"))
	leaf := middle.issue(t, nil)
	return provided{root.cert, leaf.cert + middle.cert, leaf.key}
}

func TestEverySpellingOfPEMGivesTheSameResult(t *testing.T) {
	p := providedChain(t)
	for name, spell := range pemSpellings {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, mustPass(t, p), mustPass(t, provided{spell(p.CACert), spell(p.Cert), spell(p.Key)}))
		})
	}
}

func FuzzProvidedCheck(f *testing.F) {
	p := providedChain(f)
	for _, spell := range pemSpellings {
		f.Add(spell(p.CACert), spell(p.Cert), spell(p.Key))
	}
	f.Add(p.Key+p.CACert, p.Cert+p.Key, p.Cert+p.Key)
	f.Add(p.Key, p.Key, p.Cert)
	f.Add("arn:aws:acm:", "./tls.crt", p.Key[:90])
	secret := strings.Split(p.Key, "\n")[1][48:]

	f.Fuzz(func(t *testing.T, caCert, cert, key string) {
		checked, problems := provided{caCert, cert, key}.check(providedName, providedNow)
		require.NotContains(t, problems.Error(), secret)
		if len(problems) > 0 {
			return
		}
		require.NotContains(t, checked.CACert+checked.Cert, "PRIVATE KEY")
		require.Equal(t, checked, mustPass(t, provided{checked.CACert, checked.Cert, checked.Key}))
	})
}
