package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// ec2Kinds holds the kinds that can be listed, and whose absence can be seen. EC2 has no one call for either.
var ec2Kinds = map[Kind]struct {
	prefix   string
	describe func(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error)
}{
	Instance:            {"i", describeInstances},
	volume:              {"vol", describeVolumes},
	"snapshot":          {"snap", describeSnapshots},
	"image":             {"ami", describeImages},
	"vpc":               {"vpc", describeVpcs},
	"subnet":            {"subnet", describeSubnets},
	"security-group":    {"sg", describeSecurityGroups},
	"network-interface": {"eni", describeNetworkInterfaces},
	"route-table":       {"rtb", describeRouteTables},
	"internet-gateway":  {"igw", describeInternetGateways},
	"natgateway":        {"nat", describeNatGateways},
	"elastic-ip":        {"eipalloc", describeAddresses},
}

// ownAccount keeps public images and snapshots out of a listing. A shared one can still be a target.
func ownAccount(ids []string) []string {
	if len(ids) > 0 {
		return nil
	}
	return []string{"self"}
}

func describeInstances(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	pages := ec2.NewDescribeInstancesPaginator(api, &ec2.DescribeInstancesInput{InstanceIds: ids, MaxResults: pageSize(ids)})
	return collect(ctx, pages, func(page *ec2.DescribeInstancesOutput) (objects []Object) {
		for _, reservation := range page.Reservations {
			for _, o := range reservation.Instances {
				is := func(state types.InstanceStateName) bool { return o.State != nil && o.State.Name == state }
				object := ec2Object(o.InstanceId, o.Tags, is(types.InstanceStateNameTerminated))
				object.starting = is(types.InstanceStateNamePending)
				objects = append(objects, object)
			}
		}
		return objects
	})
}

func describeVolumes(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	pages := ec2.NewDescribeVolumesPaginator(api, &ec2.DescribeVolumesInput{VolumeIds: ids, MaxResults: pageSize(ids)})
	return collect(ctx, pages, volumesOnPage)
}

func volumesOnPage(page *ec2.DescribeVolumesOutput) []Object {
	return convert(page.Volumes, func(o types.Volume) Object {
		return ec2Object(o.VolumeId, o.Tags, o.State == types.VolumeStateDeleted)
	})
}

func describeSnapshots(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	input := &ec2.DescribeSnapshotsInput{SnapshotIds: ids, OwnerIds: ownAccount(ids), MaxResults: pageSize(ids)}
	return collect(ctx, ec2.NewDescribeSnapshotsPaginator(api, input), func(page *ec2.DescribeSnapshotsOutput) []Object {
		return convert(page.Snapshots, func(o types.Snapshot) Object { return ec2Object(o.SnapshotId, o.Tags, false) })
	})
}

func describeImages(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	input := &ec2.DescribeImagesInput{ImageIds: ids, Owners: ownAccount(ids), MaxResults: pageSize(ids)}
	return collect(ctx, ec2.NewDescribeImagesPaginator(api, input), func(page *ec2.DescribeImagesOutput) []Object {
		return convert(page.Images, func(o types.Image) Object {
			return ec2Object(o.ImageId, o.Tags, o.State == types.ImageStateDeregistered)
		})
	})
}

func describeVpcs(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	input := &ec2.DescribeVpcsInput{VpcIds: ids, MaxResults: pageSize(ids)}
	return collect(ctx, ec2.NewDescribeVpcsPaginator(api, input), func(page *ec2.DescribeVpcsOutput) []Object {
		return convert(page.Vpcs, func(o types.Vpc) Object { return ec2Object(o.VpcId, o.Tags, false) })
	})
}

func describeSubnets(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	input := &ec2.DescribeSubnetsInput{SubnetIds: ids, MaxResults: pageSize(ids)}
	return collect(ctx, ec2.NewDescribeSubnetsPaginator(api, input), func(page *ec2.DescribeSubnetsOutput) []Object {
		return convert(page.Subnets, func(o types.Subnet) Object { return ec2Object(o.SubnetId, o.Tags, false) })
	})
}

func describeSecurityGroups(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	input := &ec2.DescribeSecurityGroupsInput{GroupIds: ids, MaxResults: pageSize(ids)}
	return collect(ctx, ec2.NewDescribeSecurityGroupsPaginator(api, input), func(page *ec2.DescribeSecurityGroupsOutput) []Object {
		return convert(page.SecurityGroups, func(o types.SecurityGroup) Object { return ec2Object(o.GroupId, o.Tags, false) })
	})
}

func describeNetworkInterfaces(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	input := &ec2.DescribeNetworkInterfacesInput{NetworkInterfaceIds: ids, MaxResults: pageSize(ids)}
	return collect(ctx, ec2.NewDescribeNetworkInterfacesPaginator(api, input), func(page *ec2.DescribeNetworkInterfacesOutput) []Object {
		return convert(page.NetworkInterfaces, func(o types.NetworkInterface) Object {
			return ec2Object(o.NetworkInterfaceId, o.TagSet, false)
		})
	})
}

func describeRouteTables(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	input := &ec2.DescribeRouteTablesInput{RouteTableIds: ids, MaxResults: pageSize(ids)}
	return collect(ctx, ec2.NewDescribeRouteTablesPaginator(api, input), func(page *ec2.DescribeRouteTablesOutput) []Object {
		return convert(page.RouteTables, func(o types.RouteTable) Object { return ec2Object(o.RouteTableId, o.Tags, false) })
	})
}

func describeInternetGateways(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	input := &ec2.DescribeInternetGatewaysInput{InternetGatewayIds: ids, MaxResults: pageSize(ids)}
	return collect(ctx, ec2.NewDescribeInternetGatewaysPaginator(api, input), func(page *ec2.DescribeInternetGatewaysOutput) []Object {
		return convert(page.InternetGateways, func(o types.InternetGateway) Object { return ec2Object(o.InternetGatewayId, o.Tags, false) })
	})
}

func describeNatGateways(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	input := &ec2.DescribeNatGatewaysInput{NatGatewayIds: ids, MaxResults: pageSize(ids)}
	return collect(ctx, ec2.NewDescribeNatGatewaysPaginator(api, input), func(page *ec2.DescribeNatGatewaysOutput) []Object {
		return convert(page.NatGateways, func(o types.NatGateway) Object {
			return ec2Object(o.NatGatewayId, o.Tags, o.State == types.NatGatewayStateDeleted)
		})
	})
}

func describeAddresses(ctx context.Context, api *ec2.Client, ids []string) ([]Object, error) {
	all, err := api.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{AllocationIds: ids})
	if err != nil {
		return nil, err
	}
	return convert(all.Addresses, func(o types.Address) Object { return ec2Object(o.AllocationId, o.Tags, false) }), nil
}
