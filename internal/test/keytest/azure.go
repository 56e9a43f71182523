package keytest

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

func (s services) serveAzure(mux *http.ServeMux) {
	const login = "login.microsoftonline.com"
	metadata := func(w http.ResponseWriter, _ *http.Request) {
		const tenant = "https://" + login + "/tenant"
		reply(w, http.StatusOK, object{
			"tenant_discovery_endpoint": tenant + "/v2.0/.well-known/openid-configuration", "issuer": tenant + "/v2.0",
			"token_endpoint": tenant + "/token", "authorization_endpoint": tenant + "/authorize",
		})
	}
	mux.HandleFunc("GET "+login+"/", metadata)
	mux.HandleFunc("POST "+login+"/tenant/token", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_secret") != Token {
			reply(w, http.StatusUnauthorized, object{"error": "invalid_client"})
			return
		}
		reply(w, http.StatusOK, object{"access_token": Token + strings.Fields(r.FormValue("scope"))[0], "expires_in": 3600})
	})
	mux.HandleFunc("POST /keys/{name}/encrypt", s.keyVault)
	mux.HandleFunc("POST /keys/{name}/0123abcd/decrypt", s.keyVault)
}

// keyVault has one version of every key. For AES-GCM it gives the nonce and the tag apart from the ciphertext.
func (s services) keyVault(w http.ResponseWriter, r *http.Request) {
	_, domain, _ := strings.Cut(r.Host, ".")
	if r.Header.Get("Authorization") != "Bearer "+Token+"https://"+domain+"/.default" {
		w.Header().Set("WWW-Authenticate", `Bearer authorization="https://login.microsoftonline.com/tenant", resource="https://`+domain+`"`)
		reply(w, http.StatusUnauthorized, object{"error": object{"code": "Unauthorized", "message": "no valid token"}})
		return
	}
	var asked struct{ Alg, Value, IV, Tag string }
	_ = json.NewDecoder(r.Body).Decode(&asked)
	encode := base64.RawURLEncoding.EncodeToString
	decode := func(text string) []byte {
		data, _ := base64.RawURLEncoding.DecodeString(text)
		return data
	}
	key := "https://" + r.Host + "/keys/" + r.PathValue("name") + "/0123abcd"
	if strings.HasSuffix(r.URL.Path, "/encrypt") {
		wrapped := s.wrap(key+asked.Alg, decode(asked.Value), nil)
		answer := object{"kid": key, "value": encode(wrapped)}
		if tag := len(wrapped) - 16; strings.HasSuffix(asked.Alg, "GCM") {
			answer["iv"], answer["value"], answer["tag"] = encode(wrapped[:12]), encode(wrapped[12:tag]), encode(wrapped[tag:])
		}
		reply(w, http.StatusOK, answer)
		return
	}
	wrapped := slices.Concat(decode(asked.IV), decode(asked.Value), decode(asked.Tag))
	if plain, err := s.unwrap(key+asked.Alg, wrapped, nil); err != nil {
		reply(w, http.StatusBadRequest, object{"error": object{"code": "BadParameter", "message": err.Error()}})
	} else {
		reply(w, http.StatusOK, object{"kid": key, "value": encode(plain)})
	}
}
