package keytest

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
)

// serveOpenBao has a transit engine at every path. Each path and each namespace has keys of its own.
func (s services) serveOpenBao(mux *http.ServeMux) {
	const prefix = "vault:v1:"
	mux.HandleFunc("bao.test/v1/", func(w http.ResponseWriter, r *http.Request) {
		var asked struct {
			Bits       int
			Ciphertext string
			AAD        []byte `json:"associated_data"`
		}
		_ = json.NewDecoder(r.Body).Decode(&asked)
		fail := func(status int, message string) { reply(w, status, object{"errors": []string{message}}) }
		path := r.Header.Get("X-Vault-Namespace") + r.URL.Path
		if r.Header.Get("X-Vault-Token") != Token {
			fail(http.StatusForbidden, "permission denied")
		} else if engine, name, ok := strings.Cut(path, "/datakey/plaintext/"); ok {
			key := make([]byte, cmp.Or(asked.Bits, 256)/8)
			_, _ = rand.Read(key)
			wrapped := prefix + base64.StdEncoding.EncodeToString(s.wrap(engine+name, key, asked.AAD))
			reply(w, http.StatusOK, object{"data": object{"plaintext": key, "ciphertext": wrapped, "key_version": 1}})
		} else if engine, name, ok := strings.Cut(path, "/decrypt/"); ok {
			wrapped, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(asked.Ciphertext, prefix))
			if key, err := s.unwrap(engine+name, wrapped, asked.AAD); err != nil {
				fail(http.StatusBadRequest, err.Error())
			} else {
				reply(w, http.StatusOK, object{"data": object{"plaintext": key}})
			}
		} else {
			fail(http.StatusNotFound, "unsupported path")
		}
	})
}
