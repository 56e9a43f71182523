// Fake is the test provider loam.test/loam/fake, on terraform-plugin-framework and protocol 6. It manages a cloud
// on disk that refuses a child before its parents and a parent's deletion before its children's. Package cloud
// describes the folder, the record of calls, and the files that make a call fail, wait or crash.
//
//	provider "fake" {
//	  dir           = "cloud"  # else FAKE_CLOUD_DIR; only that can record validate calls
//	  region        = "west"   # stored in the objects that it creates
//	  token         = ephemeral.fake_token.t.value  # such a token must be open at every call; others always pass
//	  defer_unknown = true     # while region is unknown: defer everything if allowed, else fail to read
//	}
//	provider_meta "fake" { label = "x" }  # stored in the objects that the module creates
//
//	resource "fake_object" "a" {
//	  name     = "a"                # need not be unique
//	  parents  = [fake_object.p.id]
//	  size     = 1                  # a change forces replacement; all else is updated in place
//	  tags     = { k = "v" }
//	  secret   = "s"                # sensitive
//	  settings = { mode = "auto", key = "k" }  # mode has this default; key is sensitive
//	  rule { port = 80 }            # a list of blocks
//	  password_wo         = "p"     # write-only; the cloud keeps its SHA-256
//	  password_wo_version = 1
//	  fail_on  = "create"           # or read, update, delete; add :after or :crash as for the fail file
//	  delay    = "50ms"             # of create, update and delete
//	  wait_for = "b"                # until an object of this name exists: defer if allowed, else fail to plan
//	}                               # computed: id ("a-1", then "a-2"), revision (unknown in each update)
//
// Its identity is { id } at version 1 and was { key } at version 0. It is imported by id or identity, and a
// legacy_thing can be moved to it. It fails where its private data has not come back.
//
//	data "fake_object" "d" { name = "a" }  # or id; gives id, name, parents, size, tags, secret, revision
//	ephemeral "fake_token" "t" {           # gives value: "token-t-1", then "token-t-2"
//	  name        = "t"
//	  renew_every = "100ms"
//	}
//	list "fake_object" "l" { config { prefix = "a" } }  # by name
//	action "fake_notify" "n" {
//	  config {
//	    name    = "n"
//	    message = "hello"  # the progress is "sending hello", then "sent hello"
//	    object  = fake_object.a.id  # must exist
//	    fail    = true
//	  }
//	}
//	provider::fake::join("-", "a", "b")  # "a-b"; an empty part is an error
//
// The operations in the record are configure (with the region as its name), validate, plan, create, read, update,
// delete, import, move, data, open, renew, close, list and invoke. Stop ends each call that waits.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
)

func main() {
	debug := flag.Bool("debug", false, "serve until interrupted, and print the TF_REATTACH_PROVIDERS to use")
	flag.Parse()
	shared := &session{}
	options := providerserver.ServeOpts{Address: "loam.test/loam/fake", Debug: *debug}
	if err := providerserver.Serve(context.Background(), func() provider.Provider { return fake{shared} }, options); err != nil {
		log.Fatal(err)
	}
}
