package campaign

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"
)

// layers is an estate of four layers, in which a root reads two of the layer before its own. Each root has three objects, named
// ROOT.plain, ROOT.early and ROOT.leaf. The first two are children of their like upstream, so the cloud refuses a call out of order.
type layers struct {
	names    []string // upstream first
	upstream map[string][]string
}

// shape is what every root asks for.
type shape struct {
	plain int // an edit replaces that object, the destroy first
	early int // an edit replaces that object, the create first
	tag   int // an edit updates all three
	delay time.Duration
}

func newLayers(count int, random *rand.Rand) layers {
	l, width := layers{upstream: map[string][]string{}}, (count+3)/4
	for index := range count {
		name := fmt.Sprintf("r%04d", index)
		if l.names = append(l.names, name); index >= width {
			before := l.names[(index/width-1)*width:][:width]
			l.upstream[name] = slices.Compact([]string{before[index%width], before[random.IntN(width)]})
		}
	}
	return l
}

const requirements = `
terraform {
  required_providers {
    fake = { source = "loam.test/loam/fake" }
  }
  backend %q {
%s
  }
}
`

const layerRoot = `
variable "secret" { sensitive = true }
locals {
  root     = %q
  upstream = [for read in data.terraform_remote_state.up : read.outputs]
  tags     = { tag = "%d" }
  delay    = %q
}
resource "fake_object" "plain" {
  name    = "${local.root}.plain"
  size    = %d
  parents = local.upstream[*].plain
  tags    = local.tags
  delay   = local.delay
}
resource "fake_object" "early" {
  name    = "${local.root}.early"
  size    = %d
  parents = local.upstream[*].early
  tags    = local.tags
  delay   = local.delay
  lifecycle { create_before_destroy = true }
}
resource "fake_object" "leaf" {
  name   = "${local.root}.leaf"
  size   = 1
  secret = try(local.upstream[0].secret, var.secret)
  tags   = merge(local.tags, { plain = fake_object.plain.id })
  delay  = local.delay
}
output "plain" { value = fake_object.plain.id }
output "early" { value = fake_object.early.id }
output "secret" {
  value     = var.secret
  sensitive = true
}
data "terraform_remote_state" "up" {
  for_each = toset(compact(split(" ", trim("%s", "[]"))))
  backend  = %q
  config = {
%s
  }
}
`

type backendOf func(root string) (kind, arguments string)

func (l layers) commit(c *crew, s shape, backend backendOf) {
	for _, name := range l.names {
		kind, own := backend(name)
		_, each := backend("${each.key}")
		c.write(filepath.Join(c.dir, name, "main.tf"),
			fmt.Sprintf(requirements+layerRoot, kind, own, name, s.tag, s.delay, s.plain, s.early, l.upstream[name], kind, each))
	}
	c.commit()
}

// heldBy returns the roots that may be left unfinished when these stop: their readers, however far, and if old objects wait for
// those to let go, all that is upstream of them.
func (l layers) heldBy(stopped map[string]bool, withUpstream bool) map[string]bool {
	held := map[string]bool{}
	for _, name := range l.names {
		held[name] = stopped[name] || slices.ContainsFunc(l.upstream[name], func(up string) bool { return held[up] })
	}
	for _, name := range slices.Backward(l.names) {
		for _, up := range l.upstream[name] {
			held[up] = held[up] || withUpstream && held[name]
		}
	}
	return held
}
