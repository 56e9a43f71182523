package keytest

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// serveGoogle has Cloud KMS over REST, which Loam speaks, and over gRPC, which OpenTofu speaks. It also has impersonation.
func (s services) serveGoogle(mux *http.ServeMux) {
	mux.HandleFunc("POST cloudkms.googleapis.com/v1/{name...}", s.googleREST)
	mux.HandleFunc("POST cloudkms.googleapis.com/google.cloud.kms.v1.KeyManagementService/{method}", s.googleRPC)
	mux.HandleFunc("POST iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/{account}", impersonate)
}

// impersonate takes any token.
func impersonate(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Scope []string }
	if json.NewDecoder(r.Body).Decode(&asked) != nil || !slices.Contains(asked.Scope, "https://www.googleapis.com/auth/cloudkms") {
		http.Error(w, "the token would be of no use for KMS", http.StatusForbidden)
		return
	}
	reply(w, http.StatusOK, object{"accessToken": Token, "expireTime": "2999-01-01T00:00:00Z"})
}

func (s services) google(r *http.Request, method, name string, text, aad []byte) ([]byte, error) {
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return nil, errors.New("invalid authentication credentials")
	case method == "encrypt": // only it takes the name of a version
		name, _, _ = strings.Cut(name, "/cryptoKeyVersions/")
		return s.wrap(name, text, aad), nil
	}
	return s.unwrap(name, text, aad)
}

func (s services) googleREST(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Plaintext, Ciphertext, AdditionalAuthenticatedData []byte }
	_ = json.NewDecoder(r.Body).Decode(&asked)
	name, method, _ := strings.Cut(r.PathValue("name"), ":")
	text, field := asked.Ciphertext, "plaintext"
	if method == "encrypt" {
		text, field = asked.Plaintext, "ciphertext"
	}
	result, err := s.google(r, method, name, text, asked.AdditionalAuthenticatedData)
	if err != nil {
		reply(w, http.StatusBadRequest, object{"error": object{"code": http.StatusBadRequest, "message": err.Error()}})
		return
	}
	reply(w, http.StatusOK, object{field: result})
}

// googleRPC knows the fields by their numbers: a request has the name, the text and the additional data as its first three.
func (s services) googleRPC(w http.ResponseWriter, r *http.Request) {
	const frameHeader = 5
	body, _ := io.ReadAll(r.Body)
	fields := map[protowire.Number][]byte{}
	for body = body[frameHeader:]; len(body) > 0; {
		number, _, tagLength := protowire.ConsumeTag(body)
		value, length := protowire.ConsumeBytes(body[tagLength:])
		fields[number], body = value, body[tagLength+length:]
	}
	method := strings.ToLower(r.PathValue("method"))
	result, err := s.google(r, method, string(fields[1]), fields[2], fields[3])
	w.Header().Set("Content-Type", "application/grpc")
	if err != nil {
		w.Header().Set("Grpc-Status", "3")
		w.Header().Set("Grpc-Message", err.Error())
		return
	}
	field := map[string]protowire.Number{"decrypt": 1, "encrypt": 2}[method]
	message := protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), result)
	_, _ = w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...))
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
}
