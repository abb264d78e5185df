"""Prints, as JSON, the URL that botocore presigns for an EKS token in each region.

usage: presign.py CLUSTER REGION...
"""

import json
import sys

import botocore.session
from botocore.awsrequest import AWSRequest

cluster, *regions = sys.argv[1:]


def add_cluster(request: AWSRequest, **_: object) -> None:
    request.headers["x-k8s-aws-id"] = cluster


session = botocore.session.get_session()
urls = {}
for region in regions:
    sts = session.create_client("sts", region_name=region)
    sts.meta.events.register("before-sign.sts.GetCallerIdentity", add_cluster)
    urls[region] = sts.generate_presigned_url("get_caller_identity", ExpiresIn=60, HttpMethod="GET")
json.dump(urls, sys.stdout)
