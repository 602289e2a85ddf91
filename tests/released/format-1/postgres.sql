--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: slopeone_dismissals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.slopeone_dismissals (
    user_key integer NOT NULL,
    item_key integer NOT NULL,
    active boolean NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: slopeone_items; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.slopeone_items (
    key integer NOT NULL,
    id text,
    title text,
    categories text NOT NULL,
    hidden boolean NOT NULL,
    listed boolean NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: slopeone_marks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.slopeone_marks (
    slot integer NOT NULL,
    token bigint NOT NULL
);


--
-- Name: slopeone_ratings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.slopeone_ratings (
    user_key integer NOT NULL,
    item_key integer NOT NULL,
    thousandths integer,
    microseconds bigint NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: slopeone_users; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.slopeone_users (
    key integer NOT NULL,
    id text,
    "position" bigint NOT NULL
);


--
-- Name: slopeone_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.slopeone_version (
    version_num character varying(32) NOT NULL
);


--
-- Name: slopeone_watermark; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.slopeone_watermark (
    format integer NOT NULL,
    scale_low integer NOT NULL,
    scale_high integer NOT NULL,
    "position" bigint NOT NULL,
    token bigint NOT NULL,
    previous_token bigint NOT NULL,
    erased_at bigint NOT NULL,
    demanded_at bigint NOT NULL,
    scrubbed_at bigint NOT NULL
);


--
-- Data for Name: slopeone_dismissals; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.slopeone_dismissals (user_key, item_key, active, "position") FROM stdin;
0	8	t	8
0	14	t	11
4	8	t	12
4	9	t	13
4	14	t	15
0	9	f	24
1	8	t	25
1	9	t	25
1	14	t	25
\.


--
-- Data for Name: slopeone_items; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.slopeone_items (key, id, title, categories, hidden, listed, "position") FROM stdin;
0	stove	\N	[]	f	f	2
1	0	\N	[]	f	f	2
2	00	\N	[]	f	f	2
3	日本語	\N	[]	f	f	2
4	 padded 	\N	[]	f	f	2
5	NULL	\N	[]	f	f	2
9	a/b	\N	[]	f	f	2
10	iiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiii	\N	[]	f	f	2
11	from a file	\N	[]	f	f	3
8	tent	Tent, "two"\nlines \\ é	["Out|door","日本"]	f	t	4
6	hidden	Sold out	[]	t	t	4
12	unrated	\N	["Out|door"]	f	t	4
13	never rated	\N	[]	f	f	7
14	only dismissed	\N	[]	f	f	11
7	\N	\N	[]	f	f	26
\.


--
-- Data for Name: slopeone_marks; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.slopeone_marks (slot, token) FROM stdin;
0	3599758775862905967
1	2512520808013650726
2	2121776552348721033
3	2219466636518231533
4	1693514629254923084
5	971010351753509148
6	2576245221564567407
7	2608367607399827557
8	555792758441579043
9	129689124430505125
10	2488589890108426594
11	2479054983175234932
12	3732729193352334029
13	3840908691490861523
14	3099356127510808306
15	4408942508622797559
16	925197470780243622
17	18277837353340438
18	1823150211401648919
19	3952805828811031431
20	1215176761714663535
21	4491985741299079486
22	787022318716743619
23	40494122251818582
24	3676741177474098348
25	3817873706877623169
26	3403761705727670689
27	579990760092088993
\.


--
-- Data for Name: slopeone_ratings; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.slopeone_ratings (user_key, item_key, thousandths, microseconds, "position") FROM stdin;
0	1	3250	1700000002250000	2
0	2	-1000	1700000003250000	2
0	3	9250	1700000005250000	2
0	4	4000	1700000006250000	2
0	5	5125	1700000007250000	2
0	6	6000	1700000009250000	2
1	0	1125	1700000061250000	2
1	3	-2750	1700000065250000	2
1	6	-6000	1700000069250000	2
2	0	8125	1700000121250000	2
2	2	-6000	1700000123250000	2
2	3	4250	1700000125250000	2
2	5	125	1700000127250000	2
2	6	1000	1700000129250000	2
2	8	5000	1700000120250000	2
2	9	-3875	1700000124250000	2
2	10	7250	1700000128250000	2
3	1	5250	1700000182250000	2
3	2	1000	1700000183250000	2
3	4	6000	1700000186250000	2
3	5	7125	1700000187250000	2
3	8	-7000	1700000180250000	2
3	9	3125	1700000184250000	2
3	10	-4750	1700000188250000	2
4	0	3125	1700000241250000	2
4	1	-6750	1700000242250000	2
4	2	8000	1700000243250000	2
4	3	-750	1700000245250000	2
4	4	-6000	1700000246250000	2
4	5	-4875	1700000247250000	2
4	6	-4000	1700000249250000	2
5	0	-8875	1700000301250000	2
5	1	250	1700000302250000	2
5	3	6250	1700000305250000	2
5	4	1000	1700000306250000	2
5	6	3000	1700000309250000	2
5	8	7000	1700000300250000	2
5	9	-1875	1700000304250000	2
5	10	9250	1700000308250000	2
6	0	-1875	1700000361250000	2
6	2	3000	1700000363250000	2
6	3	-5750	1700000365250000	2
6	5	9125	1700000367250000	2
6	6	-9000	1700000369250000	2
6	8	-5000	1700000360250000	2
6	9	5125	1700000364250000	2
6	10	-2750	1700000368250000	2
7	1	-4750	1700000422250000	2
7	2	-9000	1700000423250000	2
7	4	-4000	1700000426250000	2
7	5	-2875	1700000427250000	2
7	8	2000	1700000420250000	2
7	9	-6875	1700000424250000	2
7	10	4250	1700000428250000	2
8	0	-6875	1700000481250000	2
8	1	2250	1700000482250000	2
8	2	-2000	1700000483250000	2
8	3	8250	1700000485250000	2
8	4	3000	1700000486250000	2
8	5	4125	1700000487250000	2
8	6	5000	1700000489250000	2
9	0	125	1700000541250000	2
9	1	9250	1700000542250000	2
9	3	-3750	1700000545250000	2
9	4	-9000	1700000546250000	2
9	6	-7000	1700000549250000	2
9	8	-3000	1700000540250000	2
9	9	7125	1700000544250000	2
9	10	-750	1700000548250000	2
1	11	-10000	-1	3
2	11	10000	-1	3
0	0	\N	1700086400000000	5
3	3	\N	1700086400000000	6
2	13	\N	1700086400000000	7
1	1	4250	1700000662250000	25
1	2	0	1700000663250000	25
1	4	5000	1700000666250000	25
1	5	6125	1700000667250000	25
1	8	-8000	1700000660250000	25
1	9	2125	1700000664250000	25
1	10	-5750	1700000668250000	25
\.


--
-- Data for Name: slopeone_users; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.slopeone_users (key, id, "position") FROM stdin;
0	1	2
1	007	2
2	7	2
3	org/7	2
4	Zoë 🎬	2
5	a b%c?d#e	2
6	=SUM(A1)	2
7	'; --"\\	2
8	uuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu	2
9	..	2
11	\N	25
10	\N	27
\.


--
-- Data for Name: slopeone_version; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.slopeone_version (version_num) FROM stdin;
0001
\.


--
-- Data for Name: slopeone_watermark; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.slopeone_watermark (format, scale_low, scale_high, "position", token, previous_token, erased_at, demanded_at, scrubbed_at) FROM stdin;
1	-10000	10000	27	579990760092088993	3403761705727670689	27	27	0
\.


--
-- Name: slopeone_dismissals slopeone_dismissals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.slopeone_dismissals
    ADD CONSTRAINT slopeone_dismissals_pkey PRIMARY KEY (user_key, item_key);


--
-- Name: slopeone_items slopeone_items_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.slopeone_items
    ADD CONSTRAINT slopeone_items_id_key UNIQUE (id);


--
-- Name: slopeone_items slopeone_items_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.slopeone_items
    ADD CONSTRAINT slopeone_items_pkey PRIMARY KEY (key);


--
-- Name: slopeone_marks slopeone_marks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.slopeone_marks
    ADD CONSTRAINT slopeone_marks_pkey PRIMARY KEY (slot);


--
-- Name: slopeone_ratings slopeone_ratings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.slopeone_ratings
    ADD CONSTRAINT slopeone_ratings_pkey PRIMARY KEY (user_key, item_key);


--
-- Name: slopeone_users slopeone_users_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.slopeone_users
    ADD CONSTRAINT slopeone_users_id_key UNIQUE (id);


--
-- Name: slopeone_users slopeone_users_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.slopeone_users
    ADD CONSTRAINT slopeone_users_pkey PRIMARY KEY (key);


--
-- Name: slopeone_version slopeone_version_pkc; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.slopeone_version
    ADD CONSTRAINT slopeone_version_pkc PRIMARY KEY (version_num);


--
-- Name: slopeone_watermark slopeone_watermark_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.slopeone_watermark
    ADD CONSTRAINT slopeone_watermark_pkey PRIMARY KEY (format);


--
-- Name: ix_slopeone_dismissals_position; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_slopeone_dismissals_position ON public.slopeone_dismissals USING btree ("position");


--
-- Name: ix_slopeone_items_position; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_slopeone_items_position ON public.slopeone_items USING btree ("position");


--
-- Name: ix_slopeone_ratings_position; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_slopeone_ratings_position ON public.slopeone_ratings USING btree ("position");


--
-- Name: ix_slopeone_users_position; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_slopeone_users_position ON public.slopeone_users USING btree ("position");


--
-- PostgreSQL database dump complete
--


