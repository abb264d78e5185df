import * as aws from "@pulumi/aws";
import * as awslbc from "@pulumiawslbc/pulumi-awslbc";

export function alarmOnErrors(name: string, lb: awslbc.LoadBalancer): aws.cloudwatch.MetricAlarm {
    const { arnSuffix } = aws.lb.getLoadBalancerOutput({ name: lb.name });

    return new aws.cloudwatch.MetricAlarm(name, {
        namespace: "AWS/ApplicationELB",
        metricName: "HTTPCode_ELB_5XX_Count",
        dimensions: { LoadBalancer: arnSuffix },
        statistic: "Sum",
        period: 60,
        evaluationPeriods: 5,
        comparisonOperator: "GreaterThanThreshold",
        threshold: 10,
        treatMissingData: "notBreaching",
    });
}
