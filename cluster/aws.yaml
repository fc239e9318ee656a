# For `ray up cluster/aws.yaml`: an on-demand head and spot workers on EC2.
# Set the region and the image, and create the two instance profiles; see docs/deploying.md.
cluster_name: skillqg
# `ray up` copies this machine's Ray token to the nodes.
auth_mode: token
max_workers: 40
idle_timeout_minutes: 2

provider:
  type: aws
  region: us-east-1
  # Several zones make spot capacity easier to find.
  availability_zone: us-east-1a,us-east-1b,us-east-1c
  cache_stopped_nodes: false
auth: {ssh_user: ubuntu}

docker:
  image: registry.example.com/skillqg:latest
  container_name: ray
  run_options: ["--ulimit nofile=65536:65536"]

head_node_type: head
available_node_types:
  head:
    # No work lands on the head. It runs Ray's own processes and each job's driver.
    resources: {CPU: 0}
    node_config:
      InstanceType: m7i.xlarge
      IamInstanceProfile: {Name: skillqg-head}
      # It has Docker and NVIDIA's driver. Ray's default image is too old for our torch.
      ImageId: &ami resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-22.04/latest/ami-id
      MetadataOptions: &metadata {HttpTokens: required}
      # A driver needs temporary disk of three times the corpus's text.
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 300, VolumeType: gp3, Encrypted: true}

  cpu:
    min_workers: 0
    max_workers: 32
    resources: {CPU: 8}
    node_config:
      # 4 GiB for each CPU; a worker needs about 3 GB.
      InstanceType: m7i.2xlarge
      InstanceMarketOptions: &spot {MarketType: spot}
      IamInstanceProfile: &profile {Name: skillqg-worker}
      ImageId: *ami
      MetadataOptions: *metadata
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true}

  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 4, GPU: 1}
    docker:
      worker_run_options: ["--gpus all"]
    node_config:
      InstanceType: g6.xlarge
      InstanceMarketOptions: *spot
      IamInstanceProfile: *profile
      ImageId: *ami
      MetadataOptions: *metadata
      BlockDeviceMappings: *disk

# Run on each node before the image is pulled. Log in to a private registry here.
initialization_commands: []
# The image has everything. Left out, these would take Ray's defaults, which run pip.
setup_commands: []
head_setup_commands: []
worker_setup_commands: []

# The dashboard stays on the head's loopback. `ray dashboard` reaches it over SSH.
head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --object-store-memory=2000000000 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --object-store-memory=2000000000
