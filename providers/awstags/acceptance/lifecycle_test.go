package acceptance

import (
	"fmt"
	"os"
	"strings"
)

// An estate is one object of each main kind.
type estate struct {
	instance, balancer, table string
	volumes                   []string
}

func (w *world) estate() estate {
	instance, root := w.instance()
	return estate{instance, w.balancer(), w.table(), []string{root, w.attachVolume(instance, "/dev/sdf")}}
}

func (e estate) all() []string {
	return append([]string{e.instance, e.balancer, e.table}, e.volumes...)
}

// tagged returns resources that give every object the same tags.
func (e estate) tagged(tags string, more ...string) string {
	lines := append(more, "tags = "+tags)
	return resource("balancer", e.balancer, lines...) + resource("table", e.table, lines...) +
		resource("instance", e.instance, append(lines, "volume_tags = "+tags)...)
}

// each returns the calls that make the changes to every object. The volumes share a call.
func (e estate) each(changes ...string) (writes []string) {
	for _, objects := range []string{e.instance, e.balancer, e.table, strings.Join(e.volumes, " ")} {
		for _, change := range changes {
			writes = append(writes, objects+" "+change)
		}
	}
	return writes
}

func lifecycle(w *world) {
	e := w.estate()
	w.apply(e.tagged(`{ team = "web", env = "dev", old = "1", absent = null }`), e.each("team=web env=dev old=1")...)
	w.carry(theirs+" team=web env=dev old=1", e.all()...)
	w.converged()

	config := e.tagged(`{ team = "web", env = "prod", blank = "" }`)
	w.apply(config, e.each("-old", "env=prod blank=")...)
	w.carry(theirs+" team=web env=prod blank=", e.all()...)

	for _, id := range []string{e.instance, e.balancer, e.table, e.volumes[1]} {
		w.tag(id, "team=rogue -env")
	}
	late := w.attachVolume(e.instance, "/dev/sdg")
	w.shows(w.run(2, "plan", "-detailed-exitcode"), "3 to change", `"rogue" -> "web"`, "volume_tags")
	const repair = " team=web env=prod"
	w.apply(config, e.instance+repair, e.balancer+repair, e.table+repair, e.volumes[1]+repair, late+repair+" blank=")
	e.volumes = append(e.volumes, late)
	w.carry(theirs+" team=web env=prod blank=", e.all()...)
	w.converged()
	w.hides(w.run(0, "show", "-json"), "aws:made", "kept")

	// A key that one volume has lost still goes from the others when it is given up.
	w.tag(late, "-blank")
	w.apply(strings.Replace(config, `volume_tags = { team = "web", env = "prod", blank = "" }`,
		`volume_tags = { team = "web", env = "prod" }`, 1),
		e.volumes[0]+" "+e.volumes[1]+" -blank")

	const owned = " -team -env -blank"
	w.destroy(e.instance+owned, e.balancer+owned, e.table+owned, strings.Join(e.volumes, " ")+" -team -env")
	w.carry(theirs, e.all()...)
}

func exclusive(w *world) {
	e := w.estate()
	config := e.tagged(`{ team = "web" }`, "exclusive = true")
	w.shows(w.apply(config, e.each("-other", "team=web")...), `These keys will go: ["other"]`)
	w.converged()

	strays := func() {
		for _, id := range e.all() {
			w.tag(id, "stray=1")
		}
	}
	strays()
	w.shows(w.apply(config, e.each("-stray")...), `"stray" = "1"`)
	w.carry("aws:made=auto team=web", e.all()...)

	// A refresh reads the strays into the state, but that does not make them the resource's own.
	strays()
	w.run(0, "apply", "-refresh-only", "-auto-approve")
	w.hides(w.run(0, "show", "-json"), "aws:made")
	w.apply(e.tagged(`{ team = "web" }`))
	w.shows(w.apply(config, e.each("-stray")...), `These keys will go: ["stray"]`)
	strays()
	w.destroy(e.each("-team")...)
	w.carry("aws:made=auto stray=1", e.all()...)
}

func importing(w *world) {
	e := w.estate()
	w.write("main.tf", e.tagged("null"))
	w.run(0, "import", "awstags_set.instance", e.instance)
	w.write("imports.tf", fmt.Sprintf("import {\nto = awstags_set.balancer\nid = %q\n}\n"+
		"import {\nto = awstags_set.table\nidentity = { target = %q }\n}\n", e.balancer, e.table))
	w.shows(w.apply(e.tagged("null")), "2 imported, 0 added, 0 changed")
	w.hides(w.run(0, "show", "-json"), "aws:made", "kept")

	for _, id := range e.all() {
		w.tag(id, "team=web")
	}
	w.apply(e.tagged(`{ team = "web", env = "dev" }`), e.each("env=dev")...)
	w.destroy(e.each("-team -env")...)
	w.carry(theirs, e.all()...)
}

func gone(w *world) {
	e := w.estate()
	w.apply(e.tagged(`{ team = "web" }`), e.each("team=web")...)
	w.call(ec2, "TerminateInstances", "InstanceId.1="+e.instance)
	w.call(elb, "DeleteLoadBalancer", "LoadBalancerArn="+e.balancer)
	w.call(dynamodb, "DeleteTable", `{"TableName":"orders"}`)
	w.shows(w.run(2, "plan", "-detailed-exitcode"), "3 to add, 0 to change, 0 to destroy")
	w.shows(w.run(0, "destroy", "-refresh=false", "-auto-approve"), "3 destroyed")
	w.sent()
}

func otherKinds(w *world) {
	group := w.targetGroup("web")
	vpc := w.field("vpcId", ec2, "CreateVpc", "CidrBlock=10.0.0.0/16")
	subnet := w.field("subnetId", ec2, "CreateSubnet", "CidrBlock=10.0.0.0/24&VpcId="+vpc)
	instance, volume := w.instance()
	ids := []string{group, w.listener(w.balancer(), group), volume, w.made(vpc), w.made(subnet)}
	for _, call := range [][3]string{
		{"snapshotId", "CreateSnapshot", "VolumeId=" + volume},
		{"imageId", "CreateImage", "Name=web&InstanceId=" + instance},
		{"groupId", "CreateSecurityGroup", "GroupName=web&GroupDescription=web"},
		{"networkInterfaceId", "CreateNetworkInterface", "SubnetId=" + subnet},
		{"routeTableId", "CreateRouteTable", "VpcId=" + vpc},
		{"internetGatewayId", "CreateInternetGateway", ""},
		{"natGatewayId", "CreateNatGateway", "ConnectivityType=private&SubnetId=" + subnet},
		{"allocationId", "AllocateAddress", "Domain=vpc"},
		{"networkAclId", "CreateNetworkAcl", "VpcId=" + vpc}, // has no Describe call in the provider
	} {
		ids = append(ids, w.made(w.field(call[0], ec2, call[1], call[2])))
	}
	var config string
	var sets, removals []string
	for i, id := range ids {
		config += resource(fmt.Sprint("r", i), id, `tags = { team = "web" }`)
		sets, removals = append(sets, id+" team=web"), append(removals, id+" -team")
	}
	// moto gives a table's tags ten to a page, so the owned key is on the second.
	table := w.table()
	w.tag(table, "a=1 b=1 c=1 d=1 e=1 f=1 g=1 h=1 i=1")
	w.apply(config+resource("table", table, `tags = { team = "web" }`), append(sets, table+" team=web")...)
	w.converged()
	w.destroy(append(removals, table+" -team")...)
	w.carry(theirs, ids...)
}

func example(w *world) {
	for _, name := range []string{"versions.tf", "main.tf", "untagged.tfquery.hcl"} {
		text, err := os.ReadFile("../../../examples/awstags/" + name)
		must(w.T, err)
		w.write(name, string(text))
	}
	e := w.estate()
	w.write("terraform.tfvars", fmt.Sprintf("instances = [%q]\narns = [%q, %q]\n", e.instance, e.balancer, e.table))
	w.shows(w.run(0, "query"), e.all()...)
	w.run(0, "apply", "-auto-approve")
	w.sent(e.each("cost-center=4200 team=platform")...)
	w.hides(w.run(0, "query"), e.all()...)
}
