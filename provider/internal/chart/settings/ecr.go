package settings

import (
	"fmt"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// sharedAccount holds EKS's images in the regions that every account has from the start.
const sharedAccount = "602401143452"

// registryAccounts is from "View Amazon container image registries for Amazon EKS add-ons" in the
// EKS user guide. ap-southeast-5 and the isolated regions are from the EKS AMI's source.
var registryAccounts = map[string]string{
	"af-south-1":      "877085696533",
	"ap-east-1":       "800184023465",
	"ap-east-2":       "533267051163",
	"ap-northeast-1":  sharedAccount,
	"ap-northeast-2":  sharedAccount,
	"ap-northeast-3":  sharedAccount,
	"ap-south-1":      sharedAccount,
	"ap-south-2":      "900889452093",
	"ap-southeast-1":  sharedAccount,
	"ap-southeast-2":  sharedAccount,
	"ap-southeast-3":  "296578399912",
	"ap-southeast-4":  "491585149902",
	"ap-southeast-5":  "151610086707",
	"ap-southeast-6":  "333609536671",
	"ap-southeast-7":  "121268973566",
	"ca-central-1":    sharedAccount,
	"ca-west-1":       "761377655185",
	"cn-north-1":      "918309763551",
	"cn-northwest-1":  "961992271922",
	"eu-central-1":    sharedAccount,
	"eu-central-2":    "900612956339",
	"eu-isoe-west-1":  "249663109785",
	"eu-north-1":      sharedAccount,
	"eu-south-1":      "590381155156",
	"eu-south-2":      "455263428931",
	"eu-west-1":       sharedAccount,
	"eu-west-2":       sharedAccount,
	"eu-west-3":       sharedAccount,
	"eusc-de-east-1":  "877088126301",
	"il-central-1":    "066635153087",
	"me-central-1":    "759879836304",
	"me-south-1":      "558608220178",
	"mx-central-1":    "730335286997",
	"sa-east-1":       sharedAccount,
	"us-east-1":       sharedAccount,
	"us-east-2":       sharedAccount,
	"us-gov-east-1":   "151742754352",
	"us-gov-west-1":   "013241004608",
	"us-iso-east-1":   "725322719131",
	"us-iso-west-1":   "608367168043",
	"us-isob-east-1":  "187977181151",
	"us-isof-south-1": "676585237158",
	"us-west-1":       sharedAccount,
	"us-west-2":       sharedAccount,
}

// partitionDomains holds the partitions that are not under amazonaws.com, by how their regions' names start.
var partitionDomains = map[string]string{
	"cn-":      "amazonaws.com.cn",
	"eusc-":    "amazonaws.eu",
	"us-iso-":  "c2s.ic.gov",
	"us-isob-": "sc2s.sgov.gov",
	"eu-isoe-": "cloud.adc-e.uk",
	"us-isof-": "csp.hci.ic.gov",
}

func domain(region string) string {
	for prefix, domain := range partitionDomains {
		if strings.HasPrefix(region, prefix) {
			return domain
		}
	}
	return "amazonaws.com"
}

// regionalImage sets the repository to the one that EKS keeps in the region.
func (a Args) regionalImage(region text, problems *problem.List) Setting {
	s, regional := Setting{Input: "image.regional", Chart: "image.repository"}, a.Image.V.Regional
	repository := prop.Derive(func() string {
		return fmt.Sprintf("%s.dkr.ecr.%s.%s/amazon/aws-load-balancer-controller", registryAccounts[region.V], region.V, domain(region.V))
	}, region, regional)
	switch {
	case regional.V && a.Image.V.Repository.Set:
		problems.Add(s.Input, "cannot be set together with image.repository; keep one")
	case repository.Unknown, registryAccounts[region.V] != "":
		s.Value = repository.Tree()
	case region.V == "":
		problems.Add(s.Input, "needs the cluster's region; set region")
	default:
		problems.Add(s.Input, "awslbc knows no registry of EKS's in %s; set image.repository instead", valuecheck.Quote(region))
	}
	return s
}
