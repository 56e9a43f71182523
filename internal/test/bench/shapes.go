package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// shape writes a configuration of about n instances.
type shape struct {
	files func(n int) map[string]string
	steps []step
	warm  bool // an untimed plan comes first, so that every tool has warm caches
}

func shapes() map[string]shape {
	all := []step{planStep, applyStep, noOpStep}
	return map[string]shape{
		"flat":        {files: flat, steps: all},
		"chain":       {files: chain, steps: all},
		"modules":     {files: modules, steps: all},
		"blocks":      {files: blocks, steps: all},
		"builtin":     {files: builtin, steps: all},
		"expressions": {files: expressions, steps: all},
		"collections": {files: collections, steps: all},
		"imports":     {files: imports, steps: all},
		"refactor":    {files: refactor, steps: all},
		"large-value": {files: largeValue, steps: all},
		"path":        {files: longestPath, steps: []step{applyStep}},
		"aws":         {files: queues, steps: all[:1], warm: true},
		"aws-large":   {files: templates, steps: all[:1], warm: true},
		"aws-aliases": {files: aliases, steps: all[:1], warm: true},
	}
}

func only(format string, args ...any) map[string]string {
	return map[string]string{"main.tf": fmt.Sprintf(format, args...)}
}

func null(name, repeat, triggers string) string {
	return fmt.Sprintf("resource \"null_resource\" %q {\n  %s\n  triggers = { %s }\n}\n", name, repeat, triggers)
}

func flat(n int) map[string]string {
	return only("%s", null("a", fmt.Sprint("count = ", n), `index = count.index, name = "item-${count.index}"`))
}

func chain(n int) map[string]string {
	count := fmt.Sprint("count = ", n/2)
	return only("%s%s", null("a", count, "index = count.index"), null("b", count, "a = null_resource.a[count.index].id"))
}

func modules(n int) map[string]string {
	producer := "variable \"name\" { type = string }\noutput \"id\" { value = null_resource.r9.id }\n" + null("r0", "", "name = var.name")
	for i := 1; i < 10; i++ {
		producer += null(fmt.Sprint("r", i), "", fmt.Sprintf("name = var.name, parent = null_resource.r%d.id", (i-1)/2))
	}
	files := only(`locals {
  keys = toset([for i in range(%d) : "k${i}"])
}
module "producer" {
  source   = "./producer"
  for_each = local.keys
  name     = each.key
}
module "consumer" {
  source   = "./consumer"
  for_each = local.keys
  upstream = module.producer[each.key].id
}
output "labels" { value = { for key, m in module.consumer : key => m.label } }
`, max(1, n/10))
	files["producer/main.tf"] = producer
	files["consumer/main.tf"] = "variable \"upstream\" { type = string }\noutput \"label\" { value = \"uses-${var.upstream}\" }\n"
	return files
}

func blocks(n int) map[string]string {
	var text strings.Builder
	random := rand.New(rand.NewPCG(0, 0))
	for i := range n {
		triggers := fmt.Sprintf(`name = "r%d"`, i)
		for k := range min(i, 1+random.IntN(2)) {
			triggers += fmt.Sprintf(", ref%d = null_resource.r%d.id", k, random.IntN(i))
		}
		text.WriteString(null(fmt.Sprint("r", i), "", triggers))
	}
	return only("%s", &text)
}

func builtin(n int) map[string]string {
	return only(`resource "terraform_data" "a" {
  count = %d
  input = { index = count.index, name = "item-${count.index}" }
}
`, n)
}

// expressions has n keys, and reads whole collections in each of its 2n instances.
func expressions(n int) map[string]string {
	return only(`variable "on" { default = true }
locals {
  keys = toset([for i in flatten([for a in range(%d) : [for b in range(100) : a * 100 + b]]) : "k${i}"])
  big  = { for k in local.keys : k => upper(k) }
}
resource "terraform_data" "a" {
  for_each = local.keys
  input    = [lookup(local.big, each.key), length(local.big), (var.on ? local.big : {})[each.key]]
}
resource "terraform_data" "b" {
  count = length(local.keys)
  input = element(values(terraform_data.a)[*].id, count.index)
}
`, n/100)
}

// names declares a list of n names, in hundreds, and a map of them.
func names(n int) string {
	return fmt.Sprintf(`locals {
  names = flatten([for a in range(%d) : [for b in range(100) : "k${a * 100 + b}"]])
  index = { for i, name in local.names : name => i }
}
`, n/100)
}

// collections hands whole collections to a function, a conditional and a module, each beside a value of the instance.
func collections(n int) map[string]string {
	files := only(`%smodule "each" {
  source   = "./each"
  for_each = local.index
  all      = local.names
  own = jsonencode([
    slice(local.names, each.value, each.value + 1),
    (each.value %% 2 == 0 ? local.index : { (each.key) = 0 })[each.key],
  ])
}
`, names(n))
	files["each/main.tf"] = `variable "all" { type = set(string) }
variable "own" { type = string }
resource "terraform_data" "a" { input = [var.own, length(var.all)] }
`
	return files
}

func imports(n int) map[string]string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "import {\n  to = terraform_data.a[%d]\n  id = \"k%[1]d\"\n}\n", i)
	}
	return only("resource \"terraform_data\" \"a\" { count = %d }\n%s", n, &text)
}

// refactor starts from a state of n objects. It has a moved block for each of one half, and a removed block for each of the other.
func refactor(n int) map[string]string {
	const stored = `{"module": %q, "mode": "managed", "type": "terraform_data", "name": %q,
"provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [{"schema_version": 0, "attributes": {"id": "k"}}]}`
	var text strings.Builder
	var resources []string
	for i := range n / 2 {
		fmt.Fprintf(&text, "moved {\n  from = module.old[%d].terraform_data.a\n  to   = terraform_data.a[%[1]d]\n}\n", i)
		fmt.Fprintf(&text, "removed {\n  from = terraform_data.b%d\n  lifecycle { destroy = false }\n}\n", i)
		resources = append(resources, fmt.Sprintf(stored, fmt.Sprintf("module.old[%d]", i), "a"))
		resources = append(resources, fmt.Sprintf(stored, "", fmt.Sprint("b", i)))
	}
	files := only("resource \"terraform_data\" \"a\" { count = %d }\n%s", n/2, &text)
	files["terraform.tfstate"] = `{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "bench", "resources": [` +
		strings.Join(resources, ",") + "]}"
	return files
}

// largeValue is one object with n sensitive strings, and a set of n objects that the plan knows only in part.
func largeValue(n int) map[string]string {
	return only(`%sresource "terraform_data" "first" {}
resource "terraform_data" "a" {
  input = {
    secrets = { for name in local.names : name => sensitive(name) }
    set     = toset([for name in local.names : { digest = sha1("${terraform_data.first.id}${name}"), name = name }])
  }
}
`, names(n))
}

// longestPath is a chain of ten 1 s steps beside n independent ones of 0.9 s.
func longestPath(n int) map[string]string {
	const sleeper = "resource \"terraform_data\" %q {\n  %s\n  provisioner \"local-exec\" { command = \"sleep %s\" }\n}\n"
	text := fmt.Sprintf(sleeper, "alone", fmt.Sprint("count = ", n), "0.9") + fmt.Sprintf(sleeper, "step0", "", "1")
	for i := 1; i < 10; i++ {
		text += fmt.Sprintf(sleeper, fmt.Sprint("step", i), fmt.Sprintf("input = terraform_data.step%d.id", i-1), "1")
	}
	return only("%s", text)
}

// awsProvider makes no remote call while planning.
const awsProvider = `provider "aws" {
  %s
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}
`

func queues(n int) map[string]string {
	return only(awsProvider+"resource \"aws_sqs_queue\" \"queue\" {\n  count = %d\n  name = \"queue-${count.index}\"\n}\n", "", n)
}

func templates(n int) map[string]string {
	return only(awsProvider+`resource "aws_launch_template" "a" {
  count         = %d
  name          = "template-${count.index}"
  instance_type = "t3.micro"
  tags          = { Index = count.index }
  block_device_mappings {
    device_name = "/dev/sda1"
    ebs { volume_size = 20 }
  }
  metadata_options { http_tokens = "required" }
}
`, "", n)
}

func aliases(n int) map[string]string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, awsProvider+"resource \"aws_sqs_queue\" \"q%[2]d\" {\n  provider = aws.p%[2]d\n}\n",
			fmt.Sprintf(`alias = "p%d"`, i), i)
	}
	return only("%s", &text)
}
