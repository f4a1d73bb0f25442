from prometheus_client.parser import text_string_to_metric_families


def scrape(user, token="hush"):
    """Each sample's value, by its name followed by its labels' values."""
    response = user.http.get("/metrics", headers={"Authorization": f"Bearer {token}"})
    return {
        " ".join(
            [sample.name, *(value for _, value in sorted(sample.labels.items()))]
        ): sample.value
        for family in text_string_to_metric_families(response.raise_for_status().text)
        for sample in family.samples
    }
